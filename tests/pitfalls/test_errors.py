"""Provoke each message of the page "Error messages", and run each fix."""

import functools
import math
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
import triton

from scripts import includes
from snippets.compiling.compiler import TARGETS
from snippets.paths import SITE, python_environment
from snippets.pitfalls.errors import catalog
from snippets.pitfalls.errors.catalog import script
from tests.pitfalls import errors_process as processes
from tests.pitfalls.errors_page import ENTRIES, LONG, SHORT
from tests.pitfalls.errors_process import GPU, INTERPRETER, NO_GPU, Process, run_alone

pytestmark = [
    pytest.mark.xdist_group("errors"),
    pytest.mark.skipif(torch.version.hip is not None, reason="NVIDIA's messages"),
]

MESSAGES = catalog.messages()
TRITON = ".".join(triton.__version__.split(".")[:2])
LOOPS_ARE_BROKEN = TRITON == "3.6" and np.lib.NumpyVersion(np.__version__) >= "2.4.0"
COUNT = [0, 1, 2, 3]

# What each script leaves in `out` once it is mended.
RIGHT = {
    "argument_of_one": [100],
    "block_index": [7],
    "block_pointers": [10],
    "block_too_large": [2**20 + 1],
    "branch_type": [4],
    "cpu_tensor": [1],
    "dot_dtypes": np.full((16, 16), 256),
    "dot_too_small": np.arange(128).reshape(16, 8) @ np.ones((8, 16)),
    "empty_block": [0, 0, 0],
    "forgot_jit": [3],
    "global_changed": [3],
    "global_variable": [6],
    "grid_not_a_tuple": COUNT,
    "grid_too_large": np.arange(65536),
    "if_on_a_block": [1, 2, 3, 4],
    "illegal_access": [7, 5, 0, 6],
    "incompatible_shapes": np.arange(8).reshape(2, 4),
    "interpreted_float": [2],
    "interpreted_libdevice": [math.tanh(0.5)],
    "invalid_operands": [5, 5, 7, 7],
    "late_interpreter": [6],
    "loop_break": [2],
    "loop_carried": [10],
    "loop_return": [0, 1, 2, 0],
    "math_dtype": [3],
    "math_tanh": [math.tanh(0.5)],
    "misaligned_descriptor": [75],
    "no_allocator": [256],
    "no_cuda": COUNT,
    "no_grid": [1],
    "not_constexpr": COUNT,
    "not_defined": [3],
    "one_pointer": COUNT,
    "other_without_mask": [1, 1, 1, 0],
    "out_of_memory": np.arange(2**19),
    "plain_function": [9],
    "power": [9],
    "power_of_two": np.arange(100),
    "print_label": [2],
    "return_types": COUNT,
    "shared_memory": np.full((128, 256), 512),
    "static_assertion": [1, 1, 1, 1],
    "tensor_method": [3],
}
NAMES_THE_GPU = {"cpu_tensor", "out_of_memory"}
CALLS_LIBDEVICE = {"math_tanh"}
SETS_THE_MODE = {"late_interpreter"}


def where(condition):
    """Parametrise over the messages that meet `condition` on this Triton."""
    found = [m for m in MESSAGES.values() if m.triton in (None, TRITON)]
    return pytest.mark.parametrize(
        "message", [m for m in found if condition(m)], ids=lambda m: m.name
    )


def fixes(but):
    return pytest.mark.parametrize("case", sorted(RIGHT.keys() - but - SETS_THE_MODE))


def compiled_for(card):
    target = TARGETS[card or "sm_90"]
    return functools.partial(processes.compiled_for, target.arch, target.shared_limit)


def assert_says(outcome, name):
    assert outcome.failed, "the script ran to its end"
    assert MESSAGES[name].is_in(outcome.stderr), outcome.stderr
    assert catalog.match(outcome.stderr).entry == MESSAGES[name].entry


def assert_gives(outcome, expected):
    assert not outcome.failed, outcome.stderr
    assert np.shape(outcome.out) == np.shape(expected)
    # Whole numbers must be exact, so that one element dropped from a sum fails.
    tolerance = 1e-5 if np.any(np.mod(expected, 1)) else 0
    np.testing.assert_allclose(outcome.out, expected, rtol=tolerance)


def skip_if_loops_are_broken(outcome):
    if LOOPS_ARE_BROKEN and MESSAGES["interpreted_range"].is_in(outcome.stderr):
        pytest.skip("this interpreter cannot run a loop with this NumPy")


@pytest.fixture(scope="module")
def interpreter():
    with Process(INTERPRETER) as process:
        yield process


@pytest.fixture(scope="module")
def no_gpu():
    with Process(NO_GPU) as process:
        yield process


@pytest.fixture(scope="module")
def gpu():
    with Process(GPU) as process:
        yield process


@pytest.fixture
def mended(tmp_path):
    """Gives the path of a case's script with its fix applied."""

    def write(case):
        texts = (path.read_text("utf-8") for path in (script(case), catalog.diff(case)))
        (tmp_path / f"{case}.py").write_text(catalog.patched(*texts), "utf-8")
        return tmp_path / f"{case}.py"

    return write


@pytest.fixture
def written(tmp_path):
    """Gives the path of a message's script, or of a short entry's with `lines`."""

    def write(message, lines=None):
        if not message.topic:
            return script(message.case)
        path = tmp_path / f"{message.name}.py"
        path.write_text(catalog.short_script(message, lines or message.fails), "utf-8")
        return path

    return write


# Mistakes in the code


@where(lambda m: "compiler" in m.raised_by)
def test_the_compiler_says(message, no_gpu, written):
    outcome = no_gpu.run(written(message), compiled_for(message.card))
    assert_says(outcome, message.name)


@where(lambda m: "interpreter" in m.raised_by)
def test_the_interpreter_says(message, interpreter, written):
    assert_says(interpreter.run(written(message)), message.name)


@where(lambda m: m.interpreter_accepts)
def test_the_interpreter_lets_it_pass(message, interpreter, written):
    outcome = interpreter.run(written(message))
    skip_if_loops_are_broken(outcome)
    assert not outcome.failed, outcome.stderr


@pytest.mark.gpu
@where(lambda m: "compiler" in m.raised_by and not m.card)
def test_a_real_launch_says_what_the_compiler_says(message, gpu, written):
    assert_says(gpu.run(written(message)), message.name)


@pytest.mark.gpu
@where(lambda m: "gpu" in m.raised_by)
def test_the_gpu_says(message):
    if message.name == "no_allocator" and torch.cuda.get_device_capability() < (9, 0):
        pytest.skip("before Hopper, a descriptor needs no memory")
    assert_says(run_alone(GPU, script(message.case)), message.name)


@pytest.mark.gpu
def test_a_blocking_launch_reports_its_own_illegal_access():
    outcome = run_alone(GPU | {"CUDA_LAUNCH_BLOCKING": "1"}, script("illegal_access"))
    assert_says(outcome, "illegal_access_blocking")
    assert "lookup_kernel[(1,)]" in outcome.stderr


def test_the_interpreter_takes_an_if_on_a_block_for_true(interpreter):
    assert_gives(interpreter.run(script("if_on_a_block")), [1, -2, 3, -4])


@pytest.mark.parametrize("name, fails", [("x", True), ("block", False)])
def test_a_comprehension_meets_a_global_of_its_name(name, fails, no_gpu, tmp_path):
    path = tmp_path / f"{name}s.py"
    path.write_text(f"""
import torch, triton, triton.language as tl

@triton.jit
def square_kernel(x_ptr):
    blocks = (tl.load(x_ptr),)
    tl.store(x_ptr, [{name} * {name} for {name} in blocks][0])

x = out = torch.ones(4)
square_kernel[(1,)](x)
""")
    outcome = no_gpu.run(path, compiled_for(None))
    assert outcome.failed == fails, outcome.stderr
    if fails:
        assert_says(outcome, "if_on_a_block")
        assert "globals_dict" in outcome.stderr


@pytest.mark.skipif(TRITON != "3.6", reason="for Triton 3.6")
def test_block_pointers_work_on_the_oldest_triton(interpreter):
    assert_gives(interpreter.run(script("block_pointers")), RIGHT["block_pointers"])


def test_an_h100_has_room_for_the_four_stages(no_gpu):
    outcome = no_gpu.run(script("shared_memory"), compiled_for("sm_90"))
    assert not outcome.failed, outcome.stderr


# Their fixes


@fixes(but=NAMES_THE_GPU | {"no_cuda"})
def test_a_fix_compiles(case, no_gpu, mended):
    card = MESSAGES[case].card
    outcome = no_gpu.run(mended(case), compiled_for(card))
    assert not outcome.failed, outcome.stderr


@fixes(but=NAMES_THE_GPU | CALLS_LIBDEVICE | {"grid_too_large"})
def test_a_fix_is_right_on_the_interpreter(case, interpreter, mended):
    outcome = interpreter.run(mended(case))
    skip_if_loops_are_broken(outcome)
    assert_gives(outcome, RIGHT[case])


@pytest.mark.gpu
@fixes(but=set())
def test_a_fix_is_right_on_a_gpu(case, gpu, mended):
    assert_gives(gpu.run(mended(case)), RIGHT[case])


SHORT_FIXES = pytest.mark.parametrize(
    "message",
    {m.entry: m for m in reversed(MESSAGES.values()) if m.topic}.values(),
    ids=lambda m: m.entry,
)


@pytest.mark.full
@SHORT_FIXES
def test_a_short_fix_compiles(message, no_gpu, written):
    outcome = no_gpu.run(written(message, message.fix), compiled_for(message.card))
    assert not outcome.failed, outcome.stderr


@pytest.mark.full
@SHORT_FIXES
def test_a_short_fix_runs_on_the_interpreter(message, interpreter, written):
    if "libdevice" in message.fix:
        pytest.skip("the interpreter has no libdevice")
    outcome = interpreter.run(written(message, message.fix))
    skip_if_loops_are_broken(outcome)
    assert not outcome.failed, outcome.stderr


# Trouble with the machine


def test_a_python_with_no_triton_says_so():
    outcome = run_alone(NO_GPU, script("any_kernel"), processes.no_triton)
    assert_says(outcome, "no_triton")


def test_a_launch_with_no_gpu_needs_the_interpreter(no_gpu, interpreter):
    assert_says(no_gpu.run(script("any_kernel")), "no_driver")
    assert_gives(interpreter.run(script("any_kernel")), COUNT)


def test_torch_says_why_it_has_no_gpu(no_gpu):
    outcome = no_gpu.run(script("no_cuda"))
    wordings = [m for m in MESSAGES.values() if m.case == "no_cuda"]
    assert sum(m.is_in(outcome.stderr) for m in wordings) == 1, outcome.stderr


@pytest.fixture
def first_launch(tmp_path):
    """Variables under which Triton must build its C module, with gcc, in English."""
    unset = dict.fromkeys(["CC", "CPATH", "C_INCLUDE_PATH"])
    return unset | {"TRITON_CACHE_DIR": str(tmp_path), "LC_ALL": "C"}


BUILD_TOOLS = pytest.mark.parametrize(
    ("name", "lack"),
    [
        ("no_c_compiler", processes.no_programs),
        pytest.param(
            "no_python_headers",
            processes.no_python_headers,
            marks=pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc"),
        ),
    ],
)


@BUILD_TOOLS
def test_a_first_launch_needs_build_tools(name, lack, first_launch):
    conditions = processes.card_detected, lack
    outcome = run_alone(NO_GPU | first_launch, script("any_kernel"), *conditions)
    assert_says(outcome, name)


def test_a_first_launch_needs_the_drivers_library(first_launch):
    kernel = script("any_kernel")
    outcome = run_alone(NO_GPU | first_launch, kernel, processes.no_libcuda)
    assert_says(outcome, "no_libcuda")


@pytest.mark.gpu
@BUILD_TOOLS
def test_a_real_first_launch_works_once_it_has_build_tools(name, lack, first_launch):
    assert_says(run_alone(GPU | first_launch, script("any_kernel"), lack), name)
    assert_gives(run_alone(GPU | first_launch, script("any_kernel")), COUNT)


def test_an_older_torch_looks_for_a_name_that_this_torch_finds(no_gpu, tmp_path):
    assert_says(no_gpu.run(script("version_mismatch")), "version_mismatch")
    ours = tmp_path / "ours.py"
    ours.write_text(
        "from torch._inductor.runtime.triton_compat import triton_key\n"
        "out = triton_key()\n"
    )
    outcome = no_gpu.run(ours)
    assert not outcome.failed, outcome.stderr
    assert outcome.out.startswith(TRITON)


def test_a_damaged_cache_fails_until_it_is_deleted(tmp_path):
    cache = tmp_path / "cache"
    with Process(NO_GPU | {"TRITON_CACHE_DIR": str(cache)}) as process:
        launch = functools.partial(
            process.run, script("any_kernel"), compiled_for(None)
        )
        assert not launch().failed
        (description,) = cache.glob("*/count_kernel.json")
        description.write_text("")
        assert_says(launch(), "damaged_cache")
        shutil.rmtree(cache)
        assert not launch().failed


def test_a_kernel_on_standard_input_has_no_source():
    child = subprocess.run(
        [sys.executable, "-"],
        input=script("any_kernel").read_text("utf-8"),
        env=python_environment(TRITON_INTERPRET="0"),
        capture_output=True,
        text=True,
    )
    assert_says(
        processes.Outcome(child.returncode != 0, child.stderr), "no_source_file"
    )


def test_the_interpreter_must_be_switched_on_before_the_import(mended):
    assert_says(run_alone(NO_GPU, script("late_interpreter")), "late_interpreter")
    outcome = run_alone(NO_GPU, mended("late_interpreter"))
    assert_gives(outcome, RIGHT["late_interpreter"])


@pytest.mark.skipif(TRITON not in ("3.6", "3.9"), reason="not known for this Triton")
def test_a_loop_fails_only_with_the_oldest_triton_and_a_new_numpy(interpreter):
    outcome = interpreter.run(script("interpreted_range"))
    if LOOPS_ARE_BROKEN:
        assert_says(outcome, "interpreted_range")
    else:
        assert_gives(outcome, COUNT)


@pytest.mark.skipif(TRITON != "3.9", reason="only Triton 3.9 warns")
@pytest.mark.parametrize("choice", [None, "1"])
def test_the_warning_that_the_install_page_explains(choice):
    page = (SITE / "docs/install.md").read_text("utf-8")
    (warning,) = [line for line in page.splitlines() if line.startswith("UserWarning")]
    variables = NO_GPU | {"TRITON_DEFAULT_FP_FUSION": choice}
    outcome = run_alone(variables, script("any_kernel"), compiled_for(None))
    assert not outcome.failed, outcome.stderr
    assert (warning in outcome.stderr) == (choice is None)


# The page


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.anchor)
def test_an_entry_is_headed_by_its_message_and_listed_in_the_index(entry):
    words = entry.heading.replace("\\", "")
    assert any(catalog.Message("", words, "").is_in(m.says) for m in entry.messages)
    assert f"](#{entry.anchor})" in LONG.partition("\n### ")[0]
    cases = {message.case for message in entry.messages}
    assert set(entry.shown("error_script")) <= cases
    mendable = [case for case in entry.shown("error_script") if case in RIGHT]
    assert entry.shown("error_fix") == mendable


def test_the_page_shows_every_message_and_every_fix_is_run():
    assert len(ENTRIES) == LONG.count("\n### ")
    shown = [message.name for entry in ENTRIES for message in entry.messages]
    shown += [m.name for m in MESSAGES.values() if f'errors("{m.topic}")' in SHORT]
    assert sorted([*shown, "traceback"]) == sorted(MESSAGES)
    assert {path.stem for path in catalog.FOLDER.glob("cases/*.diff")} == set(RIGHT)


@pytest.mark.parametrize(
    "case", ["short", *(case for e in ENTRIES for case in e.shown("error_script"))]
)
def test_a_script_needs_only_the_lines_that_the_page_shows(case):
    shown = includes.read(script("any_kernel"), "imports")
    shown += includes.read(script(case), "shown")
    _docstring, *lines = includes.read(script(case)).splitlines()
    assert set(lines) <= set(shown.splitlines())


def test_a_message_matches_only_its_own_words():
    message = catalog.Message("", "numel (…) exceeds", "")
    assert message.is_in("ValueError: numel (2097152) exceeds triton")
    assert not message.is_in("ValueError: numel 2097152 exceeds triton")


@pytest.mark.parametrize("source", ["\nb\n", "\nab\n", "\na\nb\na\n"])
def test_a_fix_must_fit_in_exactly_one_place(source):
    with pytest.raises(ValueError, match="this hunk fits in"):
        catalog.patched(source, "-a\n+c\n")

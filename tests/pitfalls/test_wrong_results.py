"""Each broken script is wrong where its entry says, and each fixed one is right.

The broken scripts' exact outputs are checked with the page's own blocks.
"""

import contextvars
import re
import runpy
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

import pytest
import torch

from scripts import directives
from scripts.directives import diffs
from snippets import triton_hooks
from snippets.compiling.compiler import compile_launches
from snippets.inspection import tracing
from snippets.paths import PACKAGE
from tests.pitfalls.transcripts import replay, sessions
from tests.support import DEVICE, HAS_BFLOAT16, ROOT, needs_memory, randn

PAGE = ROOT / "docs/troubleshooting/wrong-results.md"
SCRIPTS = PACKAGE / "pitfalls/wrong"

# NumPy remarks on the overflows and NaNs that the broken kernels are there to make.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def whole(*shape, dtype=torch.float32):
    """Small whole numbers, whose sums are exact in any order."""
    return torch.randint(-9, 10, shape, device=DEVICE).to(dtype)


def half(*shape):
    return whole(*shape, dtype=torch.float16)


def length(n):
    return torch.tensor(n, dtype=torch.int32, device=DEVICE)


class Entry(NamedTuple):
    """A launcher, with arguments for its fixed twin, and some that hide the bug."""

    launcher: str
    reference: Callable
    hard: Callable
    easy: Callable | None = None


ENTRIES = {
    "short_grid": Entry(
        "double", lambda x: 2 * x, lambda: [randn(11)], lambda: [randn(12)]
    ),
    "short_block": Entry(
        "row_sums", lambda x: x.sum(1), lambda: [whole(3, 100)], lambda: [whole(3, 50)]
    ),
    "all_zeros": Entry("double", lambda x: 2 * x, lambda: [randn(11)]),
    "swapped_strides": Entry(
        "copy", torch.clone, lambda: [randn(5, 3)], lambda: [randn(1, 1)]
    ),
    "no_barrier": Entry("reverse", lambda x: 2 * x.flip(1), lambda: [randn(3, 1024)]),
    "unmasked_store": Entry(
        "clear", torch.zeros_like, lambda: [randn(11)], lambda: [randn(12)]
    ),
    "padding_value": Entry(
        "largest", torch.max, lambda: [randn(37) - 9], lambda: [randn(37)]
    ),
    "padding_variance": Entry(
        "norm",
        lambda x: torch.layer_norm(x, x.shape),
        lambda: [randn(37) + 3],
        lambda: [randn(32) + 3],
    ),
    "offset_wrap": Entry(
        "first_column", lambda x: x[:, 0], lambda: [randn(5, 3)], lambda: [randn(5, 3)]
    ),
    "inner_stride": Entry(
        "copy", torch.clone, lambda: [randn(11, 3)[:, 1]], lambda: [randn(11)]
    ),
    "empty_like": Entry(
        "add",
        torch.add,
        lambda: [randn(5, 3).T, randn(3, 5)],
        lambda: [randn(3, 5), randn(5, 3).T],
    ),
    "exp_overflow": Entry(
        "softmax",
        lambda x: x.softmax(0),
        lambda: [randn(7) + 100],
        lambda: [randn(7)],
    ),
    "masked_block": Entry(
        "logsumexp",
        lambda x: x.logsumexp(0),
        lambda: [torch.cat([randn(9) - torch.inf, randn(9)])],
        lambda: [torch.cat([randn(9), randn(9) - torch.inf])],
    ),
    "maximum_nan": Entry(
        "relu", torch.relu, lambda: [randn(9).log()], lambda: [randn(9)]
    ),
    "half_sum": Entry(
        "column_sums",
        lambda x: x.sum(0),
        lambda: [half(50, 7) + 201],
        lambda: [half(50, 7)],
    ),
    "floor_division": Entry(
        "divide",
        lambda x, divisor: torch.stack([x // divisor, x % divisor], dim=1),
        lambda: [whole(20, dtype=torch.int32), -3],
        lambda: [whole(20, dtype=torch.int32).abs(), 3],
    ),
    "python_float": Entry(
        "fill",
        torch.full_like,
        lambda: [randn(3, dtype=torch.float64), 1e300],
        lambda: [randn(3, dtype=torch.float64), 0.5],
    ),
    "no_gradient": Entry(
        "layer", lambda x: 3 * x, lambda: [randn(11)], lambda: [randn(11)]
    ),
    "tf32": Entry(
        "matmul",
        torch.matmul,
        lambda: [randn(16, 16), randn(16, 16)],
        lambda: [whole(16, 16), whole(16, 16)],
    ),
    "false_hint": Entry(
        "mark",
        lambda n: torch.arange(512, device=DEVICE) < n,
        lambda: [length(101)],
        lambda: [length(100)],
    ),
    "program_order": Entry(
        "cumsum", lambda x: x.cumsum(0), lambda: [whole(2500)], lambda: [whole(1000)]
    ),
    "descriptor_stride": Entry(
        "copy", torch.clone, lambda: [half(7, 13)], lambda: [half(7, 16)]
    ),
    "descriptor_spill": Entry(
        "fill_ones",
        torch.ones_like,
        lambda: [half(7, 32)[:, :13]],
        lambda: [half(7, 32)[:, :8]],
    ),
    "bfloat16_dot": Entry(
        "matmul",
        torch.matmul,
        lambda: [whole(16, 16).sign().bfloat16(), whole(16, 16).bfloat16()],
        lambda: [half(16, 16), half(16, 16)],
    ),
    "lost_update": Entry(
        "total", torch.sum, lambda: [whole(2500)], lambda: [whole(1000)]
    ),
    "atomic_order": Entry(
        "total", torch.sum, lambda: [whole(2500)], lambda: [whole(2500)]
    ),
    "empty_output": Entry("total", torch.sum, lambda: [whole(2500)]),
    "autotune_in_place": Entry("increment", lambda x: x + 1, lambda: [randn(300)]),
}

# The interpreter gets these right, and a card does not.
NEED_A_CARD = ["tf32", "false_hint", "program_order", "lost_update", "descriptor_spill"]
NEED_A_CARD += ["no_barrier"]
# What each broken script needs to show its bug in this process. The descriptor scripts
# are run by `test_the_sessions`, since a bad descriptor may spoil the CUDA context.
NEEDS = dict.fromkeys([*NEED_A_CARD, "maximum_nan", "atomic_order"], pytest.mark.gpu)
NEEDS["bfloat16_dot"] = pytest.mark.interpreter
IN_PROCESS = [name for name in ENTRIES if not name.startswith("descriptor")]


def run_once(trial, quantiles):
    """Stands in for the autotuner's timer, which needs a GPU."""
    trial()
    return [0.0] * len(quantiles)


def load(version, name):
    """The script's names, made anew, so that an autotuner remembers nothing."""
    if name == "bfloat16_dot" and not HAS_BFLOAT16:
        pytest.skip("needs bfloat16")
    script = runpy.run_path(str(SCRIPTS / version / f"{name}.py"))
    if name == "autotune_in_place" and DEVICE == "cpu":
        script["increment_kernel"].do_bench = run_once
    return script


def isolated(function, *arguments):
    """Call it, and keep any allocator that it sets from the tests that follow."""
    return contextvars.copy_context().run(function, *arguments)


def check_values(version, name, arguments):
    entry = ENTRIES[name]
    wide = [a.double() if torch.is_tensor(a) else a for a in arguments]
    expected = entry.reference(*wide).clone()
    actual = isolated(load(version, name)[entry.launcher], *arguments)
    torch.testing.assert_close(actual, expected.to(actual.dtype), equal_nan=True)


@pytest.fixture
def answers(capsys):
    """What a script's `main` prints for the kernel, and for PyTorch."""

    def run(version, name):
        if name == "offset_wrap":
            needs_memory(5)
        isolated(load(version, name)["main"])
        ours, theirs = capsys.readouterr().out.splitlines()
        return ours.removeprefix("kernel"), theirs.removeprefix("torch ")

    return run


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=NEEDS.get(name, ())) for name in IN_PROCESS]
)
def test_the_broken_script_disagrees_with_pytorch(name, answers):
    ours, theirs = answers("broken", name)
    assert ours != theirs


@pytest.mark.parametrize(
    "name",
    [
        # Its 200,000 programs are too many for the interpreter.
        pytest.param(name, marks=pytest.mark.gpu if name == "atomic_order" else ())
        for name in ENTRIES
    ],
)
def test_the_fixed_script_agrees_with_pytorch(name, answers):
    ours, theirs = answers("fixed", name)
    assert ours == theirs


@pytest.mark.parametrize("name", ENTRIES)
def test_the_fixed_kernel_on_other_inputs(name, poisoned_memory, checked_bounds):
    check_values("fixed", name, ENTRIES[name].hard())


@pytest.mark.parametrize("name", [name for name in ENTRIES if ENTRIES[name].easy])
def test_the_bug_hides_from_an_easy_test(name):
    check_values("broken", name, ENTRIES[name].easy())


@pytest.mark.interpreter
@pytest.mark.parametrize("name", NEED_A_CARD)
def test_the_bug_hides_on_the_interpreter(name, answers):
    ours, theirs = answers("broken", name)
    assert ours == theirs


# What the simulator says of a broken script, or "values" if it shows the card's fault.
CAUGHT = {
    "swapped_strides": "swapped strides",
    "no_barrier": "no barrier",
    "program_order": "order of programs",
    "lost_update": "written twice",
    "empty_output": "unwritten memory",
    "tf32": "values",
    "maximum_nan": "values",
}


@pytest.mark.interpreter
@pytest.mark.parametrize("name", CAUGHT)
def test_the_simulator_tells_the_broken_script_from_the_fixed(name):
    def verdict(version):
        with tracing() as trace:
            try:
                check_values(version, name, ENTRIES[name].hard())
            except AssertionError:
                wrong = ["values"]
            else:
                wrong = []
        return [finding.kind for finding in trace.findings] or wrong

    assert verdict("broken") == [CAUGHT[name]]
    assert verdict("fixed") == []


@pytest.mark.gpu
def test_a_card_gets_the_bfloat16_dot_right(answers):
    assert answers("broken", "bfloat16_dot") == (" 16", " 16")


@pytest.mark.interpreter
def test_the_interpreter_refuses_the_descriptors_stride(answers):
    with pytest.raises(Exception, match="stride must be 16-byte aligned"):
        answers("broken", "descriptor_stride")


@pytest.mark.parametrize("session", sessions(PAGE))
def test_the_sessions(session, tmp_path):
    replay(session, tmp_path, session.attributes["data-script"].rpartition("/")[2])


# Broken kernels whose fault shows in the PTX, and the instruction that the fix removes.
SIGNS = {
    "tf32": r"mma\S*\.tf32",
    "false_hint": r"st\.global\.v4",
    "maximum_nan": r"max\.f32",
    "offset_wrap": r"mul\.lo\.s32",
    "descriptor_spill": r"cp\.async\.bulk\.tensor",
}


def on_meta(x):
    if not torch.is_tensor(x):
        return x
    return torch.empty_strided(x.shape, x.stride(), dtype=x.dtype, device="meta")


def launches():
    for version, names in ("fixed", ENTRIES), ("broken", SIGNS):
        for name in names:
            script = import_module(f"snippets.pitfalls.wrong.{version}.{name}")
            entry = ENTRIES[name]
            with triton_hooks.autotune_untimed(lambda kernel: None):
                getattr(script, entry.launcher)(*map(on_meta, entry.hard()))


@pytest.fixture(scope="module")
def compiled():
    return compile_launches(f"from {__name__} import launches\nlaunches()")


@pytest.mark.xdist_group("wrong results")
@pytest.mark.parametrize("name", ENTRIES)
def test_the_fixed_kernel_compiles_for_an_h100(name, compiled):
    # By its text, since a kernel that two scripts share is compiled only once.
    source = (SCRIPTS / "fixed" / f"{name}.py").read_text("utf-8")
    assert any(one.python in source for one in compiled)


@pytest.mark.xdist_group("wrong results")
@pytest.mark.parametrize("name", SIGNS)
def test_the_fix_removes_the_instruction_at_fault(name, compiled):
    ptx = {tuple(one.module.split(".")[-2:]): one.listings["ptx"] for one in compiled}
    assert re.search(SIGNS[name], ptx["broken", name]), ptx["broken", name]
    assert not re.search(SIGNS[name], ptx["fixed", name]), ptx["fixed", name]


def test_every_script_has_its_tests_its_entry_and_its_place_in_the_index():
    for version in ("broken", "fixed"):
        assert {p.stem for p in (SCRIPTS / version).glob("[!_]*.py")} == set(ENTRIES)
    index, *entries = PAGE.read_text("utf-8").split("\n### ")
    anchors = [re.search(r"\{ #(\S+) \}", entry)[1] for entry in entries]
    assert sorted(anchors) == sorted(name.replace("_", "-") for name in ENTRIES)
    for anchor, entry in zip(anchors, entries, strict=True):
        name = anchor.replace("-", "_")
        assert f"(#{anchor})" in index
        assert f"broken/{name}.py" in entry and f'fix("{name}")' in entry


def test_a_fix_shows_only_what_changed_and_offers_both_scripts():
    page = directives.Page("troubleshooting/page.html", [], None)
    shown = re.sub("<[^>]+>", "", diffs.fix(page, "empty_like").html).splitlines()
    assert [line for line in shown if line.startswith(("-", "+"))] == [
        "-    out = torch.empty_like(x)",
        "+    out = x.new_empty(x.shape)",
    ]
    broken, fixed = page.downloads.values()
    assert "empty_like(x)" in broken and "empty_like(x)" not in fixed
    with pytest.raises(ValueError, match="do not differ"):
        diffs.diff(page, "debugging/fixed.py", "debugging/fixed.py")

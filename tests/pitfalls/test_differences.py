"""The table of where the interpreter and a GPU differ, one small experiment a row.

A cell's claim is its first code span, which is a value or a part of an error message.
In a cell with no code it is the first word.
"""

import json
import re
from pathlib import Path

import pytest
import torch
import triton
import triton.language as tl
from triton.language.extra import libdevice

from snippets.compiling.compiler import compile_launches
from tests.support import DEVICE, HAS_BFLOAT16, ROOT, run_python

PAGE = ROOT / "docs/troubleshooting/debugging.md"
SCALE = 2


def undecorated(x):
    return x + 1


@triton.jit
def dot_kernel(x_ptr, K: tl.constexpr):
    i, k = tl.arange(0, 16), tl.arange(0, K)
    a = tl.load(x_ptr + i[:, None] * K + k[None, :])
    identity = (k[:, None] == i[None, :]).to(a.dtype)
    tl.store(x_ptr + i[:, None] * 16 + i[None, :], tl.dot(a, identity))


@triton.jit
def twice_kernel(x_ptr):
    tl.store(x_ptr, tl.load(x_ptr) + tl.load(x_ptr + 1))


@triton.jit
def narrow_kernel(x_ptr):
    tl.store(x_ptr, tl.load(x_ptr).to(tl.bfloat16).to(tl.float32))


@triton.jit
def maximum_kernel(x_ptr):
    tl.store(x_ptr, tl.maximum(tl.load(x_ptr), 0.0))


@triton.jit
def count_kernel(x_ptr):
    tl.store(x_ptr, tl.load(x_ptr) + 1)


@triton.jit
def idle_kernel(x_ptr):
    pass


@triton.jit
def masked_kernel(x_ptr):
    tl.store(x_ptr, tl.load(x_ptr + 1, mask=tl.program_id(0) > 0))


@triton.jit
def assert_kernel(x_ptr):
    tl.device_assert(tl.load(x_ptr) < 0, "x must be negative")


@triton.jit
def global_kernel(x_ptr):
    tl.store(x_ptr, SCALE)


@triton.jit
def helper_kernel(x_ptr):
    tl.store(x_ptr, undecorated(tl.load(x_ptr)))


@triton.jit
def break_kernel(x_ptr):
    for i in range(4):
        tl.store(x_ptr + i, 0.0)
        break


@triton.jit
def retyped_kernel(x_ptr):
    total = 0
    for i in range(4):
        total += tl.load(x_ptr + i)
    tl.store(x_ptr, total)


@triton.jit
def branch_kernel(x_ptr):
    offsets = tl.arange(0, 4)
    if offsets < 2:
        tl.store(x_ptr + offsets, 0.0)


@triton.jit
def argument_kernel(x_ptr, n):
    tl.store(x_ptr, n.to(tl.float32))


@triton.jit
def counter_kernel(x_ptr):
    for i in range(4):
        tl.store(x_ptr + i, i.to(tl.float32))


@triton.jit
def cast_kernel(x_ptr, n):
    for i in range(4):
        tl.store(x_ptr + i, tl.cast(i, tl.float32) + tl.cast(n, tl.float32))


@triton.jit
def libdevice_kernel(x_ptr):
    tl.store(x_ptr, libdevice.tanh(tl.load(x_ptr)))


def launch(kernel, *rest, grid=(1,), start=1.0, dtype=torch.float32, say=None):
    """An experiment: launch on a tensor full of `start`, and `say` its first value."""

    def run(device):
        x = torch.full((256,), start, dtype=dtype, device=device)
        kernel[grid](x, *rest)
        return say(x[0].item()) if say else "runs"

    return run


rounded = "{:.7g}".format

# By the words that begin a row. Only a card can tell how these end.
ON_A_CARD = {
    "float32 `tl.dot`": launch(dot_kernel, 16, start=1 + 2**-12, say=rounded),
    "1 + 1 in bfloat16": launch(
        twice_kernel, dtype=torch.bfloat16, say="{:.2g}".format
    ),
    "1.007 cast to bfloat16": launch(narrow_kernel, start=1.007, say="{:.3f}".format),
    "`tl.maximum`": launch(maximum_kernel, start=float("nan"), say=rounded),
    "256 programs": launch(
        count_kernel, grid=(256,), start=0, say=lambda n: "all" if n == 256 else "some"
    ),
    "65,536 programs": launch(idle_kernel, grid=(1, 65536)),
}
# The compiler settles these.
COMPILED = {
    "a global variable": launch(global_kernel),
    "a helper": launch(helper_kernel),
    "`break`": launch(break_kernel),
    "a variable that changes type": launch(retyped_kernel),
    "`if` on a block": launch(branch_kernel),
    "float16 `tl.dot`": launch(dot_kernel, 8, dtype=torch.float16),
    "`n.to(...)`": launch(argument_kernel, 1),
    "`i.to(...)`": launch(counter_kernel),
    "`libdevice.tanh`": launch(libdevice_kernel),
}
# The GPU's side of these has a test of its own.
OTHERS = {
    "a masked lane": launch(masked_kernel, say=rounded),
    "a false `tl.device_assert`": launch(assert_kernel),
}
EXPERIMENTS = ON_A_CARD | COMPILED | OTHERS


def table():
    """The page's rows, as (subject, interpreter, GPU)."""
    section = PAGE.read_text("utf-8").partition("{ #differences }")[2]
    rows = re.findall(r"^\| (.+) \| (.+) \| (.+) \|$", section, re.M)
    return [row for row in rows if row[2] != "GPU"]


def claims(subject, column):
    (row,) = (row for row in table() if row[0].startswith(subject))
    return re.findall("`(.+?)`", row[column]) or re.findall(r"^\w+", row[column])


def outcome(subject, device):
    try:
        return EXPERIMENTS[subject](device)
    except Exception as error:
        return f"error: {error} {error.__cause__!r}"


def check(claim, seen):
    if seen.startswith("error: "):
        # A message quotes the kernel, in which a short claim might be found by chance.
        assert " " in claim and claim in seen, seen
    else:
        assert claim == seen


def test_each_row_has_one_experiment():
    subjects = [s for row in table() for s in EXPERIMENTS if row[0].startswith(s)]
    assert len(subjects) == len(table()) and sorted(subjects) == sorted(EXPERIMENTS)


@pytest.mark.interpreter
@pytest.mark.parametrize("subject", EXPERIMENTS)
def test_the_interpreter(subject):
    # Where versions differ, the cell gives Triton 3.9's outcome and then 3.6's.
    shown = claims(subject, 1)
    if len(shown) > 1 and not triton.__version__.startswith(("3.6", "3.9")):
        pytest.skip("the page speaks of Triton 3.6 and 3.9 only")
    claim = shown[-1 if triton.__version__.startswith("3.6") else 0]
    check(claim, outcome(subject, "cpu"))


@pytest.mark.gpu
@pytest.mark.parametrize("subject", ON_A_CARD)
def test_a_card(subject):
    if not HAS_BFLOAT16:
        pytest.skip("needs a card with bfloat16 and TF32")
    check(claims(subject, 2)[0], outcome(subject, DEVICE))


def compile_all(answer):
    outcomes = {subject: outcome(subject, "meta") for subject in COMPILED}
    Path(answer).write_text(json.dumps(outcomes), encoding="utf-8")
    launch(masked_kernel)("meta")
    launch(cast_kernel, 1)("meta")


@pytest.fixture(scope="module")
def compiler(tmp_path_factory):
    """Each outcome of compiling for an H100, and each kernel's first listing."""
    answer = tmp_path_factory.mktemp("differences") / "outcomes.json"
    code = f"from {__name__} import compile_all\ncompile_all({str(answer)!r})"
    listings = {one.name: one.listings["ttir"] for one in compile_launches(code)}
    return json.loads(answer.read_text("utf-8")), listings


@pytest.mark.xdist_group("differences")
@pytest.mark.parametrize("subject", COMPILED)
def test_the_compiler(subject, compiler):
    check(claims(subject, 2)[0], compiler[0][subject])


@pytest.mark.xdist_group("differences")
def test_a_compiled_load_has_no_value_for_its_masked_lanes(compiler):
    (operands,) = re.findall(r"tt\.load (.*?) [:{]", compiler[1]["masked_kernel"])
    assert len(operands.split(", ")) == 2  # pointer and mask; `other` would be third


@pytest.mark.xdist_group("differences")
def test_cast_works_where_to_does_not(compiler):
    x = torch.zeros(4, device=DEVICE)
    cast_kernel[(1,)](x, 1)
    assert x.tolist() == [1, 2, 3, 4]
    assert "cast_kernel" in compiler[1]


@pytest.mark.gpu
def test_a_false_assertion_stops_a_card_only_when_debugging():
    subject = "a false `tl.device_assert`"
    code = f"""
import torch
from {__name__} import OTHERS
OTHERS[{subject!r}]("cuda")
torch.cuda.synchronize()
"""
    quiet, loud = (run_python("-c", code, TRITON_DEBUG=on) for on in "01")
    assert quiet.returncode == 0, quiet.stderr
    assert claims(subject, 2)[0] in loud.stderr, loud.stdout + loud.stderr

"""The Gluon matmuls: values on a Hopper GPU, and what can be told without one."""

import functools
import itertools
import subprocess

import pytest
import torch
from triton.backends.nvidia.compiler import get_ptxas

from scripts import standalone
from snippets.compiling.compiler import compile_launches
from snippets.kernels.activations.functions import relu
from snippets.kernels.gluon_matmul.in_flight import matmul_in_flight
from snippets.kernels.gluon_matmul.one_slot import matmul_one_slot
from snippets.kernels.gluon_matmul.rehearsal import Rehearsal
from snippets.kernels.gluon_matmul.ring import matmul_ring
from snippets.kernels.gluon_matmul.specialised import matmul_specialised
from snippets.kernels.gluon_matmul.strips import STAGES_OF_WIDTH, matmul_strips
from snippets.kernels.gluon_matmul.turns import matmul_turns
from snippets.paths import PACKAGE
from tests.matmul_support import check_product, exact_product, small_integers
from tests.support import LAYOUTS, meta, randn

TARGETS = ["sm_90"]
STEPS = {
    "one_slot": matmul_one_slot,
    "ring": matmul_ring,
    "in_flight": matmul_in_flight,
    "specialised": matmul_specialised,
    "strips": matmul_strips,
    "turns": matmul_turns,
}
each_step = pytest.mark.parametrize("matmul", STEPS.values(), ids=STEPS)
# M, N and K. From fewer steps than slots to many laps, and from one tile to several an
# SM. With 17 steps a tile, a persistent program starts its tiles in different slots.
SIZES = [(1, 8, 8), (65, 136, 72), (300, 520, 136), (128, 256, 256), (4001, 3000, 1048)]
REPEATS = 20


def on_hopper(test):
    return pytest.mark.gpu(pytest.mark.hopper(test))


def launches():
    a = meta(4096, 4096)
    for matmul in STEPS.values():
        matmul(a, a)
    matmul_specialised(a.half(), a.half().T)
    matmul_strips(a.T, a.T, 144, a[0])
    matmul_turns(a.T, a.T, a[0], relu, a)


def assert_always_exact(matmul, a, b):
    """A race may spoil one launch in many."""
    expected = exact_product(a, b)
    for repeat in range(REPEATS):
        assert torch.equal(matmul(a, b), expected), (a.shape, b.shape, repeat)


def operands(M, N, K, dtype=torch.bfloat16):
    return small_integers(M, K, dtype=dtype), small_integers(K, N, dtype=dtype)


@on_hopper
@each_step
def test_a_step_is_exact_every_time(matmul):
    for sizes in SIZES:
        assert_always_exact(matmul, *operands(*sizes))
    a, b = randn(2, 1000, 1000, dtype=torch.bfloat16)
    check_product(matmul(a, b), a, b)


@on_hopper
@pytest.mark.parametrize(
    ("name", "stages"),
    [("ring", 2), ("in_flight", 2), ("specialised", 2), ("specialised", 3)],
)
def test_fewer_stages_in_float16(name, stages):
    matmul = functools.partial(STEPS[name], stages=stages)
    for sizes in SIZES:
        assert_always_exact(matmul, *operands(*sizes, torch.float16))


@on_hopper
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=["bf16", "fp16"])
def test_a_transposed_b_of_any_width(dtype):
    for M, N, K in [*SIZES, (3, 1, 16), (700, 50257, 200)]:
        a, weight = small_integers(M, K, dtype=dtype), small_integers(N, K, dtype=dtype)
        assert_always_exact(matmul_specialised, a, weight.T)


@on_hopper
@pytest.mark.parametrize("width", STAGES_OF_WIDTH)
def test_strips_of_transposed_operands_with_a_bias(width):
    for M, N, K in [(8, 8, 8), (72, 136, 72), (4008, 3000, 1048)]:
        a, b, bias = small_integers(K, M).T, small_integers(N, K).T, small_integers(N)
        expected = (a.double() @ b.double() + bias).half()
        for _ in range(REPEATS):
            assert torch.equal(matmul_strips(a, b, width, bias), expected)


@on_hopper
@pytest.mark.parametrize("keep", [False, True])
def test_turns_with_a_bias_and_an_activation(keep):
    """A program gets one tile, two, or an odd number, of one step or of many."""
    for M, N, K in [(72, 136, 72), (2040, 2048, 8), (4008, 3000, 1048)]:
        a, b, bias = small_integers(K, M).T, small_integers(N, K).T, small_integers(N)
        expected = (a.double() @ b.double() + bias).half()
        for _ in range(REPEATS):
            before = torch.full_like(expected, torch.nan) if keep else None
            assert torch.equal(matmul_turns(a, b, bias, relu, before), expected.relu())
            assert before is None or torch.equal(before, expected)


def test_a_wrong_bias_or_width_is_refused():
    a, b = operands(16, 16, 16, torch.float16)
    for bias in (a[0, :8], a[:, 0]):
        with pytest.raises(ValueError, match="bias must be contiguous, and 16 long"):
            matmul_turns(a, b, bias)
    with pytest.raises(ValueError, match="width must be one of"):
        matmul_strips(a, b, 176)


@on_hopper
def test_aligned_rows_of_any_length():
    """What lies past the end of a row is NaN, and must not be used."""
    a, b = (x.fill_(torch.nan) for x in operands(333, 272, 208))
    a, b = a[:, :203], b[:203, :267]
    for x in (a, b):
        x.copy_(small_integers(*x.shape))
    assert_always_exact(matmul_specialised, a, b)


@pytest.mark.parametrize("sizes", [(0, 8, 8), (8, 0, 8), (3, 8, 0)])
def test_an_empty_product(sizes):
    a, b = operands(*sizes, torch.float16)
    assert torch.equal(matmul_specialised(a, b), exact_product(a, b))


@each_step
def test_bad_operands_are_refused(matmul):
    a, b = operands(16, 16, 16, torch.float16)
    with pytest.raises(ValueError, match="cannot multiply"):
        matmul(a, b[:8])
    with pytest.raises(ValueError, match="float16"):
        matmul(a.float(), b.float())
    with pytest.raises(ValueError, match="16-byte"):
        matmul(a, LAYOUTS["unaligned"](b))


@pytest.mark.parametrize("name", ["ring", "in_flight", "specialised"])
@pytest.mark.parametrize("stages", [1, 5])
def test_stages_that_cannot_work_are_refused(name, stages):
    with pytest.raises(ValueError, match="stages must be"):
        STEPS[name](*operands(16, 16, 16, torch.float16), stages)


@pytest.mark.interpreter
@each_step
def test_the_cpu_is_refused(matmul):
    with pytest.raises(RuntimeError, match="needs a Hopper GPU"):
        matmul(*operands(16, 16, 16))


def test_the_rehearsal_ends_well_with_two_slots_or_more():
    for tiles, steps, stages in itertools.product(range(4), range(1, 10), (2, 3, 4)):
        assert Rehearsal(tiles, steps, stages).run() == "all is well"
    assert Rehearsal(stages=1).run().startswith("deadlock")


def test_the_rehearsal_finds_a_slot_that_is_overwritten_too_soon():
    hasty = Rehearsal(tiles=4, free_arrivals=1)
    assert hasty.run() == "race: step 0 read the tiles of step 8"


def assembler_says(kernel, folder):
    (folder / "kernel.ptx").write_text(kernel.listings["ptx"], encoding="utf-8")
    command = [get_ptxas(90).path, "-v", "-arch=sm_90a", "kernel.ptx"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stderr


@pytest.mark.full
def test_nothing_spills_and_the_assembler_leaves_products_in_flight(tmp_path):
    for kernel in compile_launches(f"from {__name__} import launches\nlaunches()"):
        report = assembler_says(kernel, tmp_path)
        assert "registers" in report and "serialized" not in report, kernel.name
        assert not kernel.spilled_bytes, kernel.name


@pytest.mark.full
@pytest.mark.parametrize("name", STEPS)
def test_the_whole_file_compiles(name):
    source = standalone.whole_file(PACKAGE / f"kernels/gluon_matmul/{name}.py")
    launch = f"a = torch.empty(64, 64, device='meta').half()\nmatmul_{name}(a, a)"
    (kernel,) = compile_launches(source + launch)
    assert kernel.name == f"{name}_kernel"

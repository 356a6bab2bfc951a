"""The simulator gives a card's values.

Each test holds a kernel to what PyTorch computes on the CPU. With a GPU the same tests
run the same kernels there, and so hold the card to the same values.
"""

import pytest
import torch
import triton
import triton.language as tl

from tests.simulator import bodies
from tests.support import DEVICE, HAS_BFLOAT16, assert_close

pytestmark = [
    pytest.mark.usefixtures("checked_bounds"),
    pytest.mark.skipif(not HAS_BFLOAT16, reason="needs bfloat16"),
]
HAS_FP8 = DEVICE == "cpu" or torch.cuda.get_device_capability() >= (8, 9)
FP8 = [torch.float8_e4m3fn, torch.float8_e5m2] * HAS_FP8


@pytest.fixture
def computed(tmp_path):
    def run(body, x, dtype=None):
        path, _ = bodies.write(tmp_path, body)
        block = triton.next_power_of_2(len(x))
        return bodies.run(path, x.to(DEVICE), dtype, block).cpu()

    return run


@triton.jit
def cast_kernel(x_ptr, y_ptr, MODE: tl.constexpr):
    at = tl.program_id(0) * 4096 + tl.arange(0, 4096)
    x = tl.load(x_ptr + at)
    tl.store(y_ptr + at, x.to(y_ptr.dtype.element_ty, fp_downcast_rounding=MODE))


def cast(x, dtype, mode=None):
    x = x.repeat(max(1, 4096 // len(x))).to(DEVICE)
    y = torch.empty_like(x, dtype=dtype)
    cast_kernel[(len(x) // 4096,)](x, y, mode)
    return y.cpu()


def every(dtype):
    if dtype.itemsize == 1:
        return torch.arange(256).to(torch.uint8).view(dtype)
    return torch.arange(-(2**15), 2**15).to(torch.int16).view(dtype)


def same(actual, expected):
    actual, expected = actual[: len(expected)].double(), expected.double()
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("dtype", [torch.bfloat16, *FP8])
def test_every_value_widens_exactly(dtype):
    same(cast(every(dtype), torch.float32), every(dtype).float())


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, *FP8])
@pytest.mark.parametrize("nudge", [-1, 0, 1])
def test_a_cast_rounds_to_the_nearest_and_ties_to_even(dtype, nudge):
    values = every(dtype).double().nan_to_num(0, 0, 0).sort().values
    halfway = ((values + values.roll(1)) / 2).float()
    x = halfway.nextafter(halfway + nudge * halfway.abs())
    same(cast(x, dtype), x.to(dtype))


@pytest.mark.parametrize("dtype", FP8)
def test_fp8_saturates_where_pytorch_overflows(dtype):
    top = torch.finfo(dtype).max
    x = torch.tensor([2 * top, -1e30, torch.inf, torch.nan])
    same(cast(x, dtype), torch.tensor([top, -top, top, torch.nan]))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_a_cast_can_round_toward_zero(dtype):
    step = torch.finfo(dtype).eps
    x = torch.tensor([1 + 0.9 * step, -1 - 1.9 * step, 3, 0])
    same(cast(x, dtype, "rtz"), torch.tensor([1, -1 - step, 3, 0]))


def test_a_cast_to_integers_saturates():
    x = torch.tensor([-2.7, 2.7, 1e20, -1e20, torch.inf, torch.nan, 0, 0])
    limit = 2**31
    same(cast(x, torch.int32), torch.tensor([-2, 2, limit - 1, -limit, limit - 1, 0]))


BFLOAT16 = {
    "x = x * x": lambda x: x * x,
    "x = x + 0.3": lambda x: x + torch.tensor(0.3).bfloat16(),
    "x = -x - at.to(tl.bfloat16)": lambda x: -x - torch.arange(len(x)).bfloat16(),
    "x = tl.where(x < -0.5, tl.abs(x), x)": lambda x: x.abs().where(x < -0.5, x),
    "x = tl.maximum(x, x * x)": lambda x: x.maximum(x * x),
    "x = tl.clamp(x, -0.5, 1.0)": lambda x: x.clamp(-0.5, 1),
    "x = tl.fma(x, x, x)": lambda x: (x.double() ** 2 + x).bfloat16(),
    "x = x.to(tl.float16)": lambda x: x.half().bfloat16(),
    "x = (x * 8).to(tl.int32)": lambda x: (x * 8).int(),
    "x = tl.sort(x)": lambda x: x.sort().values,
    "x = x - tl.min(x)": lambda x: (x.float() - x.min().float()).bfloat16(),
    "x = at == tl.argmax(x, 0)": lambda x: torch.arange(len(x)) == x.argmax(),
}


@pytest.mark.parametrize("body", BFLOAT16)
def test_bfloat16_arithmetic_is_exact(body, computed):
    x = torch.randn(512).bfloat16()
    same(computed(body, x), BFLOAT16[body](x))


def test_a_sum_in_bfloat16_rounds_at_every_step(computed):
    x = torch.rand(512).bfloat16()
    total = computed("x = tl.zeros_like(x) + tl.sum(x)", x)
    assert_close(total[0], x.double().sum(), ulps=4)


def test_maximum_passes_over_nan(computed):
    x = torch.tensor([torch.nan, -1, 2, 0])
    same(computed("x = tl.maximum(x, 0)", x), torch.tensor([0, 0, 2, 0]))


def test_bfloat16_atomics_on_one_address_all_count():
    @triton.jit
    def kernel(out_ptr):
        at = tl.arange(0, 64)
        tl.atomic_add(out_ptr + at % 4, tl.full((64,), 0.5, tl.bfloat16), at < 61)

    out = torch.zeros(4, dtype=torch.bfloat16, device=DEVICE)
    kernel[(2,)](out)
    assert out.tolist() == [16, 15, 15, 15]


@triton.jit
def dot_kernel(a_ptr, b_ptr, c_ptr, PRECISION: tl.constexpr):
    at = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)
    product = tl.dot(tl.load(a_ptr + at), tl.load(b_ptr + at), None, PRECISION)
    tl.store(c_ptr + at, product)


def dot(a, b, precision=None):
    c = torch.empty(64, 64, device=DEVICE)
    dot_kernel[(1,)](a.to(DEVICE), b.to(DEVICE), c, precision)
    return c.cpu()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.int8, *FP8])
def test_a_dot_of_whole_numbers_is_exact(dtype):
    a, b = torch.randint(-4, 5, (2, 64, 64)).to(dtype)
    same(dot(a, b), a.double() @ b.double())


def test_a_float32_dot_drops_13_bits_unless_told_not_to():
    a, identity = torch.randn(64, 64), torch.eye(64)
    same(dot(a, identity), (a.view(torch.int32) & -(2**13)).view(torch.float32))
    same(dot(a, identity, "ieee"), a)


def test_a_scalar_has_the_type_of_its_annotation():
    @triton.jit
    def kernel(out_ptr, wide: tl.float64, narrow, n: tl.int64):
        tl.store(out_ptr, wide)
        tl.store(out_ptr + 1, narrow)
        tl.store(out_ptr + 2, n * n)

    out = torch.zeros(3, dtype=torch.float64, device=DEVICE)
    kernel[lambda meta: [meta["n"] // 2**20]](out, 0.1, 0.1, n=2**20)
    assert out.tolist() == [0.1, torch.tensor(0.1).item(), 2**40]


special = torch.special
SAME_NAME = "acos asin atan asinh atanh cos cosh erf erfc erfinv exp exp2 expm1 lgamma"
SAME_NAME += " log log10 log1p log2 rsqrt sin sinh sqrt tan tanh ceil floor trunc"
LIBDEVICE = {
    **{f"libdevice.{name}(x)": getattr(torch, name) for name in SAME_NAME.split()},
    "nvidias.tanh(x)": torch.tanh,
    "tl.extra.cuda.libdevice.expm1(x)": torch.expm1,
    "log1p(x)": torch.log1p,
    "libdevice.pow(x, 2.5)": lambda x: x**2.5,
    "libdevice.pow(x, 3)": lambda x: x**3,
    "libdevice.atan2(x, -x * x)": lambda x: x.atan2(-x * x),
    "libdevice.fmod(x, 0.25)": lambda x: x.fmod(0.25),
    "libdevice.erfcx(x * 32)": lambda x: special.erfcx(x * 32),
    "libdevice.normcdfinv(x)": special.ndtri,
    "libdevice.tgamma(x + 0)": lambda x: x.lgamma().exp(),
    "libdevice.cyl_bessel_i0(x)": special.i0,
    "libdevice.rint(x * 16)": lambda x: (x * 16).round(),
    "libdevice.round(x * 16)": lambda x: (x * 16 + 0.5).floor(),
    "libdevice.llrint(x * 16)": lambda x: (x * 16).round(),
    "libdevice.float2int_ru(x * 16)": lambda x: (x * 16).ceil(),
    "libdevice.div_rn(x, 3.0)": lambda x: x / 3,
    "libdevice.isnan(tl.sqrt(x - 0.5))": lambda x: x < 0.5,
    "libdevice.popc(at)": lambda x: torch.tensor([n.bit_count() for n in range(31)]),
    "libdevice.clz(at)": lambda x: (
        32 - torch.tensor([n.bit_length() for n in range(31)])
    ),
}


@pytest.mark.parametrize("call", LIBDEVICE)
def test_libdevice(call, computed):
    x = torch.arange(1, 32) / 32
    assert_close(computed(f"x = {call}", x), LIBDEVICE[call](x.double()).double(), 6)


def test_libdevice_rounds_as_it_is_told(computed):
    x = torch.tensor([1.0, -1.0])
    down, zero, up = (computed(f"x = libdevice.div_r{m}(x, 3.0)", x) for m in "dzu")
    assert (down.double() < x.double() / 3).all()
    same(up, down.nextafter(x + 2))
    same(zero, torch.stack([down[0], up[1]]))

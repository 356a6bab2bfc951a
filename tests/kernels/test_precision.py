import pytest
import torch
import triton
import triton.language as tl

from snippets.kernels.matmul.shapes import Tiles
from snippets.kernels.precision.formats import matmul_formats
from snippets.kernels.precision.fp8 import FP8, has_fp8, matmul_fp8, quantize
from tests.matmul_support import check_product
from tests.support import DEVICE, FLOATS, assert_close, meta, randn

needs_fp8 = pytest.mark.skipif(not has_fp8(torch.device(DEVICE)), reason="needs fp8")


def launches():
    a = meta(4096, 4096, dtype=torch.float32)
    matmul_formats(a, a)
    matmul_formats(a.half(), a.half(), sum_in=tl.float16)
    if triton.runtime.driver.active.get_current_target().arch in (89, 90, 100):
        matmul_fp8(*quantize(a), *quantize(a))


@pytest.mark.parametrize("dtype", FLOATS)
def test_formats(dtype):
    a, b = randn(70, 100, dtype=dtype), randn(130, 100, dtype=dtype)
    check_product(matmul_formats(a, b, "ieee"), a, b.T)


def test_a_float16_sum_loses_small_terms():
    a, b = torch.zeros(2, 16, 1024, device=DEVICE, dtype=torch.float16)
    a[:, ::32] = b[:, ::32] = 1
    b[:, 0] = 4096  # from here on, float16 counts in fours
    assert (matmul_formats(a, b) == 4128).all()  # 4127, rounded once
    assert (matmul_formats(a, b, sum_in=tl.float16) == 4096).all()


@pytest.mark.gpu
def test_float32_is_tf32_unless_told_otherwise():
    if torch.version.hip or torch.cuda.get_device_capability() < (8, 0):
        pytest.skip("TF32 is not the default here")
    a, eye = torch.full((16, 16), 1 + 2**-12).cuda(), torch.eye(16).cuda()
    assert (matmul_formats(a, eye) == 1).all()
    assert torch.equal(matmul_formats(a, eye, "ieee"), a)
    assert torch.equal(matmul_formats(a, eye, "tf32x3"), a)


def test_quantize_keeps_each_row_to_three_bits_whatever_its_size():
    x = randn(4, 64) * torch.tensor([1e-9, 1, 1e9, 0], device=DEVICE)[:, None]
    values, scale = quantize(x)
    assert values.float().abs().amax(1).tolist() == [448, 448, 448, 0]
    error = (values.float() * scale[:, None] - x).abs()
    assert (error <= x.abs() / 16 + scale[:, None] / 1024).all()


@needs_fp8
@pytest.mark.parametrize("rows", [70, pytest.param(3000, marks=pytest.mark.gpu)])
@pytest.mark.parametrize("width", [64, 128])  # the wider is stored by halves
def test_fp8_multiplies_what_it_is_given(rows, width):
    a, b = (torch.randint(-3, 4, (n, 80), device=DEVICE) for n in (rows, 136))
    a_scale, b_scale = randn(rows), randn(136)
    out = matmul_fp8(a.to(FP8), a_scale, b.to(FP8), b_scale, tiles=Tiles(64, width))
    assert_close(out, (a.double() @ b.double().T) * a_scale[:, None] * b_scale)


@pytest.mark.gpu
def test_fp8_is_refused_on_a_card_without_it(monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (8, 6))
    with pytest.raises(TypeError, match=r"compute capability 8\.9"):
        matmul_fp8(*quantize(randn(16, 16)), *quantize(randn(16, 16)))

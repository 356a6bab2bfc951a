"""The same a @ b.T in each number format. Errors count from the float32 inputs."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
import triton.language as tl
from torch import Tensor

from snippets import ops
from snippets.bench.suite import (
    Case,
    Entry,
    Problem,
    SkipCaseError,
    half_dtype,
    randn,
)
from snippets.kernels.precision.formats import matmul_formats
from snippets.kernels.precision.fp8 import has_fp8, matmul_fp8, quantize

SIDE = 4096


def cases() -> Iterator[Case]:
    yield Case("formats", "float32", partial(in_float32, "highest", 1e-5))
    yield Case("formats", "3 × TF32", three_tf32)
    yield Case("formats", "TF32", partial(in_float32, "high", 2e-3))
    yield Case("formats", "float16", partial(in_16_bits, torch.float16))
    yield Case("formats", "bfloat16", partial(in_16_bits, torch.bfloat16))
    yield Case("formats", "fp8", in_fp8)
    for K in (64, 256, 1024, 4096, 16384, 65536):
        yield Case("sums", str(K), partial(sums, K), {"K": K})


def operands() -> tuple[Tensor, Tensor]:
    return randn((SIDE, SIDE), torch.float32), randn((SIDE, SIDE), torch.float32)


def product(
    a: Tensor, b: Tensor, contenders: dict[str, Entry], tolerance: float, width: float
) -> Problem:
    """`width` is the mean size in bytes of an element of the three matrices."""
    (M, K), N = a.shape, len(b)
    moved = int(width * (M * K + N * K + M * N))
    reference = lambda: a.double() @ b.double().T
    return Problem(contenders, reference, tolerance, moved, 2 * M * N * K)


def in_float32(setting: str, tolerance: float) -> Problem:
    a, b = operands()

    def run(matmul: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
        torch.set_float32_matmul_precision(setting)
        try:
            return matmul(a, b.T)
        finally:
            torch.set_float32_matmul_precision("highest")

    contenders: dict[str, Entry] = {
        "Triton": partial(run, ops.matmul),
        "PyTorch": partial(run, torch.matmul),
    }
    return product(a, b, contenders, tolerance, 4)


def three_tf32() -> Problem:
    if torch.version.hip:
        raise SkipCaseError("this mode is NVIDIA's")
    a, b = operands()
    run = partial(matmul_formats, a, b, "tf32x3")
    return product(a, b, {"Triton": run}, 1e-5, 4)


def in_16_bits(dtype: torch.dtype) -> Problem:
    if dtype not in (torch.float16, half_dtype()):
        raise SkipCaseError("this card has no bfloat16")
    a, b = operands()
    narrow = a.to(dtype), b.to(dtype).T
    contenders: dict[str, Entry] = {
        "Triton": partial(ops.matmul, *narrow),
        "PyTorch": partial(torch.matmul, *narrow),
    }
    return product(a, b, contenders, torch.finfo(dtype).eps / 2, 2)


def in_fp8() -> Problem:
    a, b = operands()
    if not has_fp8(a.device):
        raise SkipCaseError("this card has no float8_e4m3fn")
    (a8, a_scale), (b8, b_scale) = quantize(a), quantize(b)
    scales = a_scale[:, None], b_scale[None, :]
    contenders: dict[str, Entry] = {
        "Triton": partial(matmul_fp8, a8, a_scale, b8, b_scale, torch.bfloat16),
        "PyTorch": lambda: torch._scaled_mm(
            a8, b8.T, *scales, out_dtype=torch.bfloat16, use_fast_accum=True
        ),
    }
    return product(a, b, contenders, 0.05, 4 / 3)


def sums(K: int) -> Problem:
    a, b = randn((1024, K), torch.float16), randn((1024, K), torch.float16)
    contenders: dict[str, Entry] = {
        "summed in float32": partial(matmul_formats, a, b),
        "summed in float16": partial(matmul_formats, a, b, sum_in=tl.float16),
    }
    return product(a, b, contenders, 0.05, 2)

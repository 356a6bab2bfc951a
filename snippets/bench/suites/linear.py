"""A linear layer with its bias and GELU, fused and not."""

import os
from collections.abc import Iterator
from functools import partial
from unittest import mock

import torch
import triton
from torch import Tensor
from torch._inductor.utils import fresh_cache
from torch.nn import functional

from snippets import ops
from snippets.bench.suite import Case, Entry, Problem, randn

SHAPES = {
    "2048³": (2048, 2048, 2048),
    "4096³": (4096, 4096, 4096),
    "8192³": (8192, 8192, 8192),
    "8192×14336×4096": (8192, 14336, 4096),
    "16384×4096×1024": (16384, 4096, 1024),
}


def cases() -> Iterator[Case]:
    for label, sizes in SHAPES.items():
        params = dict(zip("MNK", sizes, strict=True))
        yield Case("gelu_tanh", label, partial(layer, *sizes), params)


def eager(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return functional.gelu(functional.linear(x, weight, bias), approximate="tanh")


def layer(M: int, N: int, K: int) -> Problem:
    x, weight, bias = tensors = randn((M, K)), randn((N, K)) / K**0.5, randn(N)
    # This mode lets the compiler try Triton matmuls of its own, and fuse into them.
    compiled = torch.compile(eager, dynamic=False, mode="max-autotune-no-cudagraphs")
    # A saved choice could date from when the card was shared. Saved binaries will do.
    binaries = {"TRITON_CACHE_DIR": triton.knobs.cache.dir}
    with fresh_cache(), mock.patch.dict(os.environ, binaries):
        compiled(x, weight, bias)
    contenders: dict[str, Entry] = {
        "ops.linear": partial(ops.linear, *tensors, "gelu_tanh"),
        "PyTorch": partial(eager, *tensors),
        "cuBLASLt": partial(torch._addmm_activation, bias, x, weight.T, use_gelu=True),
        "torch.compile": partial(compiled, *tensors),
    }
    return Problem(
        contenders,
        reference=lambda: eager(*(t.float() for t in tensors)),
        tolerance=torch.finfo(x.dtype).eps / 2,
        bytes=x.nbytes + weight.nbytes + M * N * x.element_size(),
        flops=2 * M * N * K,
    )

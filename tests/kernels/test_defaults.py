"""On an H100, a launcher's defaults are the settings behind the figure beside it.

Most suites call a launcher with its defaults. These tests are for the figures that
come from `ops`, and for the settings that a page states in words. Each `check_`
function runs in the compiler's process, where launches are noted and not compiled.
"""

from unittest import mock

import pytest
import torch
import triton

from snippets.compiling.compiler import compile_launches
from snippets.kernels.activations import backward, forward, functions, gradients
from snippets.kernels.attention.backward import attention_backward
from snippets.kernels.attention.forward import attention_forward
from snippets.kernels.awkward.planned import matmul_planned
from snippets.kernels.block_pointers.old_form import matmul_old_form
from snippets.kernels.block_pointers.to_descriptors import matmul_to_descriptors
from snippets.kernels.block_pointers.to_pointers import matmul_to_pointers
from snippets.kernels.decoding.fused import fused_rows
from snippets.kernels.gluon_matmul.strips import matmul_strips
from snippets.kernels.matmul.any_strides import matmul_strided
from snippets.kernels.matmul.descriptors import matmul_descriptors
from snippets.kernels.matmul.epilogues import lean_gelu_tanh
from snippets.kernels.matmul.fused import matmul_fused
from snippets.kernels.matmul.grouped import matmul_grouped
from snippets.kernels.matmul.persistent import matmul_persistent
from snippets.kernels.matmul.shapes import Tiles
from snippets.kernels.matmul.tiled import matmul_tiled
from snippets.kernels.softmax.backward import softmax_backward
from snippets.ops import (
    _activations,
    _attention_plans,
    _matmul_plans,
    _softmax_plans,
)
from tests.support import meta

pytestmark = pytest.mark.interpreter


def comparable(value):
    if hasattr(value, "block_shape"):
        return value.block_shape
    return value.dtype if isinstance(value, torch.Tensor) else value


def settings(launcher, *args, **kwargs):
    """For each launch of the call: its kernel, grid, arguments and options."""
    launches = []

    def note(kernel, *args, **options):
        named = dict(zip(kernel.arg_names, args, strict=False)) | options
        launches.append((kernel, {k: comparable(v) for k, v in named.items()}))

    with mock.patch.object(triton.JITFunction, "run", note):
        launcher(*args, **kwargs)
    assert launches
    return launches


def check_the_matmul_steps():
    a, b, large = meta(8192, 4096), meta(4096, 14336), Tiles(128, 256, 64, 8, 3)
    assert settings(matmul_tiled, a, b) == settings(matmul_tiled, a, b, Tiles(64, 64))
    for matmul in (
        *(matmul_grouped, matmul_descriptors, matmul_persistent),
        *(matmul_old_form, matmul_to_descriptors, matmul_to_pointers),
    ):
        for x, y in [(a, b), (meta(2048, 2048),) * 2]:
            assert settings(matmul, x, y) == settings(matmul, x, y, large), matmul


def check_the_matmuls_behind_ops():
    multiply = _matmul_plans.multiply
    for M, N, K in [(8192, 14336, 4096), (2048,) * 3, (1536,) * 3, (16, 4096, 4096)]:
        tensors = meta(1, M, K), meta(1, N, K).mT, meta(1, M, N)
        extra = {"bias": meta(N), "activation": lean_gelu_tanh}
        timed = settings(multiply, *tensors, **extra)
        assert settings(matmul_fused, *tensors, **extra) == timed
        a, b, _ = (x[0] for x in tensors)
        others = {16: (fused_rows, a, b.T), 1536: (matmul_strips, a, b, 144)}
        alone = others.get(M, (matmul_planned, a, b))
        assert settings(*alone) == settings(multiply, *tensors)
    for x in (meta(2, 4095, 4095), meta(1, 4096, 4096, dtype=torch.float32)):
        assert settings(matmul_strided, x, x, x) == settings(multiply, x, x, x)


def check_attention():
    for size, causal in [(64, False), (64, True), (128, False), (128, True)]:
        x, totals = meta(4, 16, 4096, size), meta(4, 16, 4096, dtype=torch.float32)
        first, *others = _attention_plans.choose(causal, x, x, x, x)
        assert first.descriptors
        for launcher, arguments, plan in [
            (attention_forward, (x, x, x, x), first),
            (attention_backward, ([x] * 3, [x] * 3, x, x, totals), others),
        ]:
            timed = settings(launcher, *arguments, causal, 0.1, plan)
            assert settings(launcher, *arguments, causal, 0.1) == timed


def check_activations():
    x = meta(2**27)
    timed = settings(_activations.launch, x, "silu")
    assert settings(forward.activate, x, functions.silu) == timed
    timed = settings(_activations.launch_gradient, x, x, "silu")
    assert settings(backward.input_gradient, x, x, gradients.silu_gradient) == timed


def check_the_gradient_of_softmax():
    for y in (meta(2**21, 128), meta(2**16, 4096)):
        timed = settings(_softmax_plans.backward, y, y)
        assert settings(softmax_backward, y, y) == timed


def test_defaults_are_the_timed_settings():
    checks = [name for name in globals() if name.startswith("check_")]
    code = f"import {__name__} as tests\n" + "".join(f"tests.{c}()\n" for c in checks)
    assert compile_launches(code, ["sm_90"]) == []

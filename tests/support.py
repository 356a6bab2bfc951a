"""Inputs and comparisons that the tests share."""

import subprocess
import sys

import pytest
import torch

from snippets.paths import SITE, python_environment
from snippets.runtime import DEVICE, HAS_GPU, INTERPRETED

ROOT = SITE

HAS_BFLOAT16 = INTERPRETED or torch.cuda.is_bf16_supported(including_emulation=False)

FLOATS = [torch.float32, torch.float16, *([torch.bfloat16] if HAS_BFLOAT16 else [])]


def randn(*shape, dtype=torch.float32):
    """Random values on the test device; for an integer dtype, up to a million."""
    if not dtype.is_floating_point:
        return torch.randint(-(10**6), 10**6, shape, device=DEVICE, dtype=dtype)
    return torch.randn(shape, device=DEVICE).to(dtype)


def meta(*shape, dtype=torch.bfloat16):
    """A tensor with no memory, for the compile check's real-size launches."""
    return torch.empty(shape, dtype=dtype, device="meta")


def assert_close(actual, expected, ulps=1.0, scale=0.0):
    """Each element is within `ulps` units in the last place of a float64 reference.

    Where terms cancel, an element's error follows the size of the terms and not its
    own: give that size as `scale`, a number or a tensor.
    """
    assert actual.shape == expected.shape
    assert expected.dtype == torch.float64, "the reference must be float64"
    info = torch.finfo(actual.dtype)
    rounded, actual = expected.to(actual.dtype).double(), actual.detach().double()
    special = ~rounded.isfinite()
    torch.testing.assert_close(actual[special], rounded[special], equal_nan=True)
    allowed = ulps * info.eps * (expected.abs() + scale + info.tiny)
    wrong = ~((actual - expected).abs() <= allowed) & ~special
    assert not wrong.any(), (
        f"{int(wrong.sum())} of {wrong.numel()} elements are wrong, first at "
        f"{wrong.nonzero()[0].tolist()}: got {actual[wrong][0].item()!r}, "
        f"expected {expected[wrong][0].item()!r} ± {allowed[wrong][0].item():.3g}"
    )


def assert_sum(out, x, dim):
    """Half a unit of the dtype, and two of float32 in terms of the terms' sizes."""
    float32_error = 2 * torch.finfo(torch.float32).eps * x.double().abs().sum(dim)
    half_unit = 0.5 * torch.finfo(out.dtype).eps
    assert_close(out, x.double().sum(dim), ulps=0.5, scale=float32_error / half_unit)


def _reversed(x):
    order = list(reversed(range(x.dim())))
    return x.permute(order).contiguous().permute(order)


def _within(x, grow, cut):
    """`x` as a view into a larger buffer, whose other elements must not be used."""
    junk = float("nan") if x.is_floating_point() else -7
    buffer = x.new_full([grow(size) for size in x.shape], junk)
    return buffer[tuple(cut(size) for size in x.shape)].copy_(x)


# Each gives a tensor of the same values with other strides.
LAYOUTS = {
    "contiguous": lambda x: x.contiguous(),
    "reversed": _reversed,
    "stepped": lambda x: _within(x, lambda n: 2 * n, lambda n: slice(0, None, 2)),
    "padded": lambda x: _within(x, lambda n: n + 3, lambda n: slice(1, n + 1)),
    "unaligned": lambda x: x.new_empty(x.numel() + 1)[1:].view(x.shape).copy_(x),
}


def needs_memory(gibibytes):
    if DEVICE == "cuda" and torch.cuda.mem_get_info()[0] < gibibytes * 2**30:
        pytest.skip(f"needs {gibibytes} GiB of free GPU memory")


def far_apart(x, dim=0):
    """`x` with a stride along `dim` that takes its last offsets past 2**31.

    On the CPU the pages between are never touched, so they cost no memory.
    """
    inner = x.movedim(dim, 0).contiguous()
    stride = 2**31 // (len(inner) - 1) + 16
    n_bytes = (stride * (len(inner) - 1) + inner[0].numel()) * x.element_size()
    needs_memory(n_bytes / 2**30 + 1)
    storage = torch.UntypedStorage(n_bytes, device=DEVICE)
    view = x.new_empty(0).set_(storage, 0, inner.shape, (stride, *inner.stride()[1:]))
    return view.copy_(inner).movedim(0, dim)


def run_python(*args, cwd=None, **variables):
    """Run a fresh Python that has not inherited this process's choice of mode."""
    environment = python_environment()
    if not HAS_GPU:
        environment.pop("TRITON_INTERPRET", None)
    return subprocess.run(
        [sys.executable, *map(str, args)],
        env=environment | variables,
        cwd=cwd,
        capture_output=True,
        text=True,
    )

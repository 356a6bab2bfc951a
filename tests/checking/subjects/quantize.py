"""Rounding to integers, with ties, behind a launcher that takes a view."""

import torch
import triton
import triton.language as tl


@triton.jit
def quantize_kernel(x_ptr, q_ptr, scale_ptr, GROUP: tl.constexpr):
    i = tl.program_id(0) * GROUP + tl.arange(0, GROUP)
    x = tl.load(x_ptr + i).to(tl.float32)
    scale = tl.max(tl.abs(x)) / 127
    tl.store(q_ptr + i, tl.floor(x / scale + 0.5).to(tl.int8))
    tl.store(scale_ptr + tl.program_id(0), scale)


def mine(x):
    torch._check(x.size(1) % 32 == 0, lambda: "the width must be a multiple of 32")
    groups = x.view(-1).contiguous().view(-1, 32)
    q, scales = torch.empty_like(groups, dtype=torch.int8), x.new_empty(len(groups))
    quantize_kernel[(len(groups),)](groups, q, scales, 32)
    return {"q": q, "scales": scales}


def reference(x):
    groups = x.reshape(-1, 32)
    scales = groups.abs().amax(1) / 127
    return {"q": (groups / scales[:, None]).round().to(torch.int8), "scales": scales}


def inputs(size, device):
    return torch.randn(4, size, device=device).bfloat16()

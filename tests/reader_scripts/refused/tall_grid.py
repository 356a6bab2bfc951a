"""The grid's second axis has more than 65,535 programs."""

import torch
import triton
import triton.language as tl


@triton.jit
def clear(x):
    tl.store(x + tl.program_id(1) + tl.arange(0, 1), 0.0)


x = torch.ones(70_000, device="cuda")
clear[1, len(x)](x)  # here

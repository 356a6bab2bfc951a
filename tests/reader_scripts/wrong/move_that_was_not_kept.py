"""`.to` returns the moved tensor, and leaves the old one where it was."""

import torch
import triton
import triton.language as tl


@triton.jit
def scale(src, dst, n, factor, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(dst + i, tl.load(src + i, mask=i < n) * factor, mask=i < n)


x = torch.randn(100)
x.to("cuda")
out = torch.zeros(100, device="cuda")
scale[(2,)](x.abs(), out, 100, 3, BLOCK=64)  # here
print(out)

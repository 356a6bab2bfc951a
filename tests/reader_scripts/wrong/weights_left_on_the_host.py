"""The input was moved to the card, and the layer was not."""

import torch
import triton
import triton.language as tl


@triton.jit
def scale(src, dst, n, factor, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(dst + i, tl.load(src + i, mask=i < n) * factor, mask=i < n)


layer = torch.nn.LayerNorm(100)
out = torch.zeros(100).cuda()
scale[(2,)](layer.weight, out, 100, 3, BLOCK=64)  # here
print(out)

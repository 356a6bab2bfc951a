"""Makes the card the default device, first for a block and then for good."""

import torch
import triton
import triton.language as tl


@triton.jit
def scale(src, dst, n, factor, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(dst + i, tl.load(src + i, mask=i < n) * factor, mask=i < n)


def scaled(x, factor):
    assert x.is_cuda and x.is_contiguous()
    out = torch.empty(x.shape, dtype=x.dtype, device=x.device)
    scale[(triton.cdiv(x.numel(), 64),)](x, out, x.numel(), factor, BLOCK=64)
    return out


with torch.device("cuda"):
    x = torch.arange(100.0)
torch.set_default_device("cuda")
assert torch.get_default_device().type == "cuda"
out = torch.empty(100)
scale[(2,)](x, out, 100, 3, BLOCK=64)
assert out.device == torch.device("cuda:0")
assert torch.equal(out, scaled(x, 3)) and out[99] == 297

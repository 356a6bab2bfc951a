"""Reaches several tensors through a table of their addresses."""

import torch
import triton
import triton.language as tl


@triton.jit
def totals(addresses, lengths, out, BLOCK: tl.constexpr):
    which, i = tl.program_id(0), tl.arange(0, BLOCK)
    start = tl.load(addresses + which).to(tl.pointer_type(tl.float32))
    tl.store(out + which, tl.sum(tl.load(start + i, i < tl.load(lengths + which), 0.0)))


sizes = [5, 32, 17]
group = [torch.ones(n, device="cuda") for n in sizes]
addresses = torch.tensor([x.data_ptr() for x in group], device="cuda")
out = torch.empty(3, device="cuda")
totals[(3,)](addresses, torch.tensor(sizes, dtype=torch.int32).cuda(), out, BLOCK=32)
assert out.tolist() == sizes

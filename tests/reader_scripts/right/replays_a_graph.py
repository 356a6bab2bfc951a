"""Captures kernels and PyTorch's own calls in a graph, and replays it on new data."""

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


x = torch.ones(100, device="cuda")
calls, last = torch.zeros((), device="cuda"), torch.zeros(100, device="cuda")
side = torch.cuda.Stream()
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    scaled(x, 3)
torch.cuda.current_stream().wait_stream(side)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    y = scaled(x + 1, 3).view(10, 10).sum(0)
    scale[(2,)](x, last, 100, 3, BLOCK=64)
    calls += 1
assert calls.item() == 0 and not last.any()
for value in (2, 5):
    x.fill_(value)
    graph.replay()
    assert y.tolist() == [30 * (value + 1)] * 10 and last[99] == 3 * value
assert calls.item() == 2

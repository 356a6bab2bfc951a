"""Times a kernel by hand, and asks about the card and its memory."""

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


if not torch.cuda.is_available():
    raise SystemExit("no GPU")
torch.cuda.set_device(0)
torch.cuda.manual_seed_all(3)
card = torch.cuda.get_device_properties(torch.cuda.current_device())
print(card.name, card.L2_cache_size, card.shared_memory_per_multiprocessor)
assert torch.cuda.get_device_capability() >= (7, 0)
torch.cuda.empty_cache()
torch.cuda.reset_peak_memory_stats()
x = torch.rand(100, device=0)
start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
with torch.cuda.device(x.device), torch.cuda.nvtx.range("loop"):
    start.record()
    for _ in range(3):
        y = scaled(x, 3)
    end.record()
end.synchronize()
print(f"{start.elapsed_time(end) / 3:.3f} ms")
print(f"{torch.cuda.max_memory_allocated() / 1e6:.1f} MB")
print(triton.testing.do_bench(lambda: scaled(x, 3), return_mode="median"))
assert torch.equal(y, 3 * x)

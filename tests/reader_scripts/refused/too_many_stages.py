"""The tiles of all the stages do not fit in shared memory."""

import torch
import triton
import triton.language as tl


@triton.jit
def gram(x, out, k):
    rows, inner = tl.arange(0, 64), tl.arange(0, 128)
    total = tl.zeros((64, 64), tl.float32)
    for start in range(0, k, 128):
        a = tl.load(x + rows[:, None] * k + start + inner[None, :])
        b = tl.load(x + rows[None, :] * k + start + inner[:, None])
        total += tl.dot(a, b)
    tl.store(out + rows[:, None] * 64 + rows[None, :], total)


x = torch.ones(64, 256, device="cuda", dtype=torch.float16)
out = torch.empty(64, 64, device="cuda")
gram[(1,)](x, out, 256, num_stages=10)  # here

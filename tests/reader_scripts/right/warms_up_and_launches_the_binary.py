"""Compiles first, sizes its grid from the registers, and launches the binary itself."""

import torch
import triton
import triton.language as tl


@triton.jit
def centre(x, out, n_rows, n_cols, WIDTH: tl.constexpr, num_stages: tl.constexpr):
    cols = tl.arange(0, WIDTH)
    for row in tl.range(
        tl.program_id(0), n_rows, tl.num_programs(0), num_stages=num_stages
    ):
        values = tl.load(x + row * n_cols + cols, cols < n_cols, 0.0)
        tl.store(
            out + row * n_cols + cols, values - values.sum() / n_cols, cols < n_cols
        )


driver = triton.runtime.driver.active
device = driver.get_active_torch_device()
card = driver.utils.get_device_properties(device.index)
x = torch.randn(7, 50, device=device)
out = torch.empty_like(x)
binary = centre.warmup(x, out, 7, 50, WIDTH=64, num_stages=2, num_warps=2, grid=(1,))
binary._init_handles()
assert 0 < binary.n_regs <= 255 and binary.n_spills == 0
assert "ld.global" in binary.asm["ptx"] or "cp.async" in binary.asm["ptx"]
fit = card["max_num_regs"] // (binary.n_regs * card["warpSize"] * 2)
fit = min(fit, card["max_shared_mem"] // max(binary.metadata.shared, 1))
binary[(min(fit * card["multiprocessor_count"], 3), 1, 1)](x, out, 7, 50, 64, 2)
torch.testing.assert_close(out, x - x.mean(1, keepdim=True))

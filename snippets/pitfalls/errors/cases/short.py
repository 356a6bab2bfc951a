"""The correct script into which each entry of short.toml puts its lines."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"

# --8<-- [start:shown]
from triton.language.extra import libdevice  # noqa: F401
from triton.tools.tensor_descriptor import TensorDescriptor  # noqa: F401


@triton.jit
def kernel(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    x = tl.load(x_ptr + offsets)
    tile = tl.full((16, 16), 1.0, tl.float32)  # noqa: F841
    # Lines "in the kernel" go here.
    tl.store(out_ptr + offsets, x)


x = torch.arange(4.0, device=device)
out = torch.zeros(4, device=device)
kernel[(1,)](x, out, 4, BLOCK=4)
# Lines "at the end" go here.
# --8<-- [end:shown]

"""Makes its data on the host, in several ways, and brings the results back."""

import numpy as np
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


data = np.arange(100, dtype=np.float32)
host = torch.from_numpy(data)
pinned = torch.ones(100).pin_memory()
assert host.device.type == "cpu" and pinned.is_pinned()
on_card = [
    host.cuda(),
    host.to("cuda:0", torch.float32),
    torch.as_tensor(data, device="cuda"),
    torch.tensor(data.tolist()).to(device=torch.device("cuda")),
    torch.empty(100, device="cuda").copy_(host),
    (host * pinned).to("cuda", non_blocking=True),
]
on_card += [
    host.to(on_card[0]),
    host.double().type_as(on_card[0]),
    on_card[0].new_tensor(data),
]
for x in on_card:
    scale[(2,)](x, x, 100, 3, BLOCK=64)
    back = x.cpu()
    assert x.get_device() == 0 and not back.is_cuda and not host.is_cuda
    np.testing.assert_array_equal(back.numpy(), 3 * np.arange(100))
assert data[1] == 1

scale[(2,)](on_card[0], pinned, 100, 3, BLOCK=64)  # a kernel can reach pinned memory
torch.cuda.synchronize()
assert pinned[1] == 9

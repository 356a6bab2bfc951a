"""A layer with its own backward pass, in a model that trains in mixed precision."""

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


class Triple(torch.autograd.Function):
    @staticmethod
    @torch.amp.custom_fwd(device_type="cuda", cast_inputs=torch.float32)
    def forward(ctx, x):
        assert x.dtype == torch.float32
        return scaled(x, 3)

    @staticmethod
    @torch.amp.custom_bwd(device_type="cuda")
    def backward(ctx, grad):
        assert grad.device.type == "cuda"
        return scaled(grad.contiguous(), 3)


layer = torch.nn.Linear(8, 4).cuda()
layer.bias.register_hook(lambda grad: scaled(grad, 2))
scaled(layer.weight, 3)
x = torch.ones(2, 8, device="cuda")
with torch.autocast("cuda"):
    hidden = layer(x)
    assert hidden.dtype == torch.get_autocast_dtype("cuda") == torch.float16
    assert hidden.softmax(1).dtype == torch.float32
    loss = Triple.apply(hidden).sum()
loss.backward()
assert torch.equal(scaled(layer.bias.grad, 3), torch.full((4,), 36.0, device="cuda"))

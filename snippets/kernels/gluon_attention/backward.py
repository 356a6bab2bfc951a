"""Attention's backward pass in Gluon: two kernels, and no atomics."""

from collections.abc import Sequence

import torch
import triton
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.nvidia.hopper import TensorDescriptor

from snippets.kernels.gluon_attention.key_gradients import dk_dv_kernel
from snippets.kernels.gluon_attention.overlapped import attention_overlapped
from snippets.kernels.gluon_attention.program import check_inputs, in_tiles
from snippets.kernels.gluon_attention.query_gradient import dq_kernel
from snippets.kernels.hopper import require_hopper


def attention_gradients(
    inputs: Sequence[torch.Tensor],
    gradients: Sequence[torch.Tensor],
    out: torch.Tensor,
    d_out: torch.Tensor,
    log_total: torch.Tensor,
    causal: bool,
    scale: float,
) -> None:
    """Write the gradients of q, k and v, given what `attention_overlapped` made."""
    (q, k, v), (dq, dk, dv) = inputs, gradients
    check_inputs(q, k, v, out, scale)
    for x, gradient in [(q, dq), (k, dk), (v, dv), (out, d_out)]:
        if (x.shape, x.dtype) != (gradient.shape, gradient.dtype):
            raise ValueError("each gradient must have its tensor's shape and dtype")
    if (log_total.shape, log_total.dtype) != (q.shape[:3], torch.float32):
        raise ValueError("log_total must hold one float32 for each query")
    batches, heads, n_queries, D = q.shape
    n_jobs = batches * heads * triton.cdiv(n_queries, 128)
    if n_jobs * 128 >= 2**31:
        raise ValueError("there must be fewer than 2**31 queries in all")
    tiled = [in_tiles(x, 64) for x in (q, k, v, out, d_out, dq, dk, dv)]
    Q, K, V, OUT, D_OUT, DQ, DK, DV = tiled
    require_hopper()
    if q.is_cuda:
        # A descriptor needs a CUDA context, which autograd's own thread may not have.
        torch.cuda.set_device(torch.cuda.current_device())

    notes = log_total.new_empty(2, n_jobs * 128).unbind()  # log_total again, and delta
    dq_kernel[(n_jobs,)](
        Q, in_tiles(k, 128), in_tiles(v, 128), OUT, D_OUT, DQ,
        log_total.contiguous(), *notes, float(scale), causal, num_warps=4,
    )  # fmt: skip

    queries = 128 if D == 64 else 64  # what the registers have room for
    flat = gl.NVMMASharedLayout(swizzle_byte_width=0, element_bitwidth=32, rank=1)
    dk_dv_kernel[(batches * k.shape[1] * triton.cdiv(k.shape[2], 128),)](
        in_tiles(q, queries), K, V, in_tiles(d_out, queries),
        *(TensorDescriptor.from_tensor(x, [queries], flat) for x in notes),
        DK, DV, float(scale), causal, num_warps=4,
    )  # fmt: skip


if __name__ == "__main__":
    require_hopper()
    q, k, v, out, d_out, *gradients = torch.randn(8, 1, 2, 300, 128).half().cuda()
    log_total = attention_overlapped(q, k, v, out, True, 128**-0.5)
    attention_gradients((q, k, v), gradients, out, d_out, log_total, True, 128**-0.5)
    q, k, v = leaves = [x.double().requires_grad_() for x in (q, k, v)]
    out = torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    expected = torch.stack(torch.autograd.grad(out, leaves, d_out.double()))
    error = (torch.stack(gradients) - expected).norm() / expected.norm()
    print(f"relative error of dq, dk and dv: {error:.0e}")
    assert error < 1e-3

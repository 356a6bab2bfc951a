"""`ops.matmul`."""

import torch

from snippets.ops import _matmul_plans, checks
from snippets.ops.defining import Saved, operation, operator


@operation(autocast=True)
def matmul(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """`torch.matmul(a, b)`, for vectors, matrices and batches, summed in float32.

    float32 inputs use TF32 only if `torch.set_float32_matmul_precision` allows it.
    """
    checks.tensors(a=a, b=b)
    checks.same_dtype(a=a, b=b)
    if 0 in (a.dim(), b.dim()) or a.shape[-1] != b.shape[-min(b.dim(), 2)]:
        raise ValueError(
            f"a has shape {list(a.shape)} and b {list(b.shape)}: "
            "the rows of a must be as long as the columns of b"
        )
    if b.dim() == 1:
        return matmul(a, b[:, None]).squeeze(-1)
    if a.dim() == 1:
        return matmul(a[None], b).squeeze(-2)
    if b.dim() == 2 < a.dim():  # one tall matrix does the work of the batch
        return product(a.flatten(0, -2), b).view(*a.shape[:-1], b.shape[1])
    return product(*checks.broadcast_batches(a=a, b=b))


def _empty_product(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return a.new_empty(*a.shape[:-1], b.shape[-1])


def _fewest_batch_dimensions(*tensors: torch.Tensor) -> list[torch.Tensor]:
    """Views with one batch dimension, if every tensor's strides allow it."""
    try:
        return [x.view(x.shape[:-2].numel(), *x.shape[-2:]) for x in tensors]
    except RuntimeError:
        return list(tensors)


def launch(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """The product of matrices with the same batch dimensions, or with none."""
    out = _empty_product(a, b)
    if out.numel():
        _matmul_plans.multiply(*_fewest_batch_dimensions(a, b, out))
    return out


def _save(out: torch.Tensor, a: torch.Tensor, b: torch.Tensor) -> Saved:
    # Each is kept only for the other's gradient.
    return [a if b.requires_grad else None, b if a.requires_grad else None], []


def _backward(
    grad: torch.Tensor, a: torch.Tensor | None, b: torch.Tensor | None
) -> tuple[torch.Tensor | None, ...]:
    return (
        None if b is None else product(grad, b.mT),
        None if a is None else product(a.mT, grad),
    )


product = operator("matmul", launch, _empty_product, _save, _backward)

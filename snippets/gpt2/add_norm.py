"""An addition and the layer norm after it, as one operation."""

from torch import Tensor, nn

from snippets.ops._add_norm import add_layer_norm, launch, launch_backward

__all__ = ["add_norm", "launch", "launch_backward"]


def add_norm(x: Tensor, update: Tensor, norm: nn.LayerNorm) -> tuple[Tensor, Tensor]:
    """`x + update` and `norm` of it, for rows up to 4,096. `update` may broadcast."""
    return add_layer_norm(x, update, norm.weight, norm.bias, norm.eps)

"""The functions that GPT-2 is made of: ours, and PyTorch's to compare with."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional

from snippets import ops
from snippets.gpt2.add_norm import add_norm
from snippets.gpt2.packed_attention import packed_attention, split

AddNorm = Callable[[Tensor, Tensor, nn.LayerNorm], tuple[Tensor, Tensor]]


# --8<-- [start:kernels]
class Kernels(NamedTuple):
    layer_norm: Callable[..., Tensor]
    linear: Callable[..., Tensor]
    attention: Callable[..., Tensor]
    cross_entropy: Callable[..., Tensor]
    fused_add_norm: AddNorm | None = None
    packed_attention: Callable[[Tensor], Tensor] | None = None

    def add_norm(
        self, x: Tensor, update: Tensor, norm: nn.LayerNorm
    ) -> tuple[Tensor, Tensor]:
        if self.fused_add_norm is not None:
            return self.fused_add_norm(x, update, norm)
        x = x + update
        return x, self.layer_norm(x, x.shape[-1:], norm.weight, norm.bias)

    def self_attention(self, qkv: Tensor) -> Tensor:
        if self.packed_attention is not None:
            return self.packed_attention(qkv)
        return self.attention(*split(qkv), is_causal=True)


OURS = Kernels(ops.layer_norm, ops.linear, ops.attention, ops.cross_entropy)
# --8<-- [end:kernels]

# --8<-- [start:fused]
FUSED = OURS._replace(fused_add_norm=add_norm, packed_attention=packed_attention)
# --8<-- [end:fused]


def eager_linear(
    x: Tensor, weight: Tensor, bias: Tensor | None, activation: str | None = None
) -> Tensor:
    x = functional.linear(x, weight, bias)
    return functional.gelu(x, approximate="tanh") if activation else x


PYTORCH = Kernels(
    functional.layer_norm,
    eager_linear,
    functional.scaled_dot_product_attention,
    functional.cross_entropy,
)

"""GPT-2. The `nn` modules only hold weights: the work is done by a set of `Kernels`."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from snippets.gpt2.backends import OURS, Kernels


@dataclass(frozen=True)
class Config:
    """The defaults are those of the smallest GPT-2, with 124 million parameters."""

    vocabulary: int = 50257
    positions: int = 1024
    width: int = 768
    heads: int = 12
    layers: int = 12
    # The table of tokens is padded to a multiple of this, to align the logits' rows.
    pad_to: int = 64

    def __post_init__(self) -> None:
        for name, size in vars(self).items():
            if not isinstance(size, int) or size < 1:
                raise ValueError(f"{name} must be a positive integer, not {size!r}")
        if self.width % self.heads:
            raise ValueError(
                f"{self.heads} heads do not divide a width of {self.width}"
            )


# --8<-- [start:block]
class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm_1, self.norm_2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, x: Tensor, update: Tensor, use: Kernels) -> tuple[Tensor, Tensor]:
        x, h = use.add_norm(x, update, self.norm_1)
        h = use.linear(h, self.qkv.weight, self.qkv.bias)
        h = use.self_attention(h.unflatten(2, (3, self.heads, -1)))
        h = h.transpose(1, 2).flatten(2)  # the heads, side by side again
        update = use.linear(h, self.mix.weight, self.mix.bias)

        x, h = use.add_norm(x, update, self.norm_2)
        h = use.linear(h, self.up.weight, self.up.bias, "gelu_tanh")
        return x, use.linear(h, self.down.weight, self.down.bias)  # the next adds it
        # --8<-- [end:block]


class GPT2(nn.Module):
    """Tokens and targets are int64, both (batch, tokens), and in the vocabulary.

    Their values are not checked, since that would wait for the GPU.
    """

    no_padding: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        rows = -(-config.vocabulary // config.pad_to) * config.pad_to
        self.tokens = nn.Embedding(rows, config.width)
        self.positions = nn.Embedding(config.positions, config.width)
        self.blocks = nn.ModuleList(
            Block(config.width, config.heads) for _ in range(config.layers)
        )
        self.norm = nn.LayerNorm(config.width)
        # As a bias of the logits, this gives each padding token a probability of 0.
        bias = torch.where(torch.arange(rows) < config.vocabulary, 0.0, -torch.inf)
        self.register_buffer("no_padding", bias, persistent=False)
        for parameter in self.parameters():
            if parameter.dim() == 2:
                nn.init.normal_(parameter, std=0.02)

    def _check(self, tokens: Tensor) -> None:
        shape, most = tuple(tokens.shape), self.config.positions
        if len(shape) != 2 or shape[1] > most:
            raise ValueError(f"tokens must be (batch, up to {most}), not {shape}")
        if tokens.numel() == 0:
            raise ValueError(f"there are no tokens in a shape of {shape}")

    # --8<-- [start:model]
    def padded_logits(self, tokens: Tensor, use: Kernels) -> Tensor:
        self._check(tokens)
        x, update = self.tokens(tokens), self.positions.weight[: tokens.shape[1]]
        for block in self.blocks:
            x, update = block(x, update, use)
        _, x = use.add_norm(x, update, self.norm)
        return use.linear(x, self.tokens.weight, self.no_padding)  # the table again

    def forward(self, tokens: Tensor, use: Kernels = OURS) -> Tensor:
        return self.padded_logits(tokens, use)[..., : self.config.vocabulary]

    def loss(self, tokens: Tensor, targets: Tensor, use: Kernels = OURS) -> Tensor:
        if targets.shape != tokens.shape:  # flattened, they would pair up wrongly
            raise ValueError(f"targets must be {tokens.shape}, not {targets.shape}")
        logits = self.padded_logits(tokens, use)
        return use.cross_entropy(logits.flatten(0, 1), targets.flatten())
        # --8<-- [end:model]

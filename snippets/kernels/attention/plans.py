"""Choose attention's tiles by rule, from the card, the dtype and the head size.

The 16-bit "hopper" tiles for head sizes 64 and 128 were picked by timing on an H100.
The rest are only known to fit.
"""

import torch

from snippets.kernels.attention.rows import Plan, padded
from snippets.kernels.cards import card_family, has_copy_engine
from snippets.kernels.matmul.describing import describable

# For head sizes up to each key: (queries, keys, warps, stages) of the forward kernel,
# the one for the gradient of q, and the one for those of k and v.
Table = dict[int, list[tuple[int, int, int, int]]]

ROOMY: Table = {
    64: [(64, 128, 4, 2), (64, 64, 4, 3), (64, 64, 4, 3)],
    128: [(64, 64, 4, 3), (128, 64, 8, 3), (64, 64, 4, 2)],
    256: [(128, 64, 8, 2), (64, 32, 4, 2), (32, 32, 8, 2)],
}
TIGHT: Table = {
    64: [(128, 64, 4, 2), (64, 64, 4, 2), (64, 64, 4, 2)],
    128: [(64, 64, 4, 2), (64, 32, 4, 2), (32, 64, 4, 2)],
    256: [(32, 32, 4, 1), (32, 16, 4, 1), (16, 32, 4, 1)],
}
# For float32, and for a card on which Triton uses no tensor cores.
PLAIN: Table = {
    64: [(32, 32, 4, 1)] * 3,
    256: [(16, 16, 4, 1), (8, 16, 4, 1), (16, 8, 4, 1)],
}


def choose_plans(
    causal: bool, *loaded: torch.Tensor, precision: str = "ieee"
) -> list[Plan]:
    """Plans for the three kernels, given q, k, v and any gradient of the output."""
    card, is_half = card_family(), loaded[0].element_size() == 2
    if not is_half or card == "turing":
        table = PLAIN
    else:
        table = ROOMY if card == "hopper" else TIGHT
    width = padded(max(x.shape[3] for x in loaded))
    if width > max(table):
        raise ValueError(f"a head size above {max(table)} needs a plan of your own")
    descriptors = is_half and has_copy_engine() and all(map(describable, loaded))
    tiles = table[min(size for size in table if size >= width)]
    plans = [Plan(*one, descriptors, precision) for one in tiles]
    if table is ROOMY and width == 128 and descriptors and not causal:
        # Held to 128 registers, two of these fit on an SM, and fill each other's gaps.
        plans[0] = Plan(128, 64, 8, 2, descriptors, registers=128)
    return plans

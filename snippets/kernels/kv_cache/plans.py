"""Choose the tiles of the cache's kernels, and into how many parts the keys go.

Decoding's tiles for heads of 128 were timed on an H100. The rest are only known to fit.
"""

import torch
import triton

from snippets.kernels.attention.rows import Plan, padded
from snippets.kernels.cards import card_family
from snippets.kernels.device import sm_count
from snippets.kernels.kv_cache.merge import MOST_PARTS

FEWEST_TILES, LONGEST_PART = 4, 4096


def decoding_plan(q: torch.Tensor, v: torch.Tensor, precision: str = "ieee") -> Plan:
    """Tiles for a few queries, of the dtype and head sizes of `q` and `v`."""
    card, width = card_family(), padded(max(q.shape[-1], v.shape[-1]))
    if width > 256:
        raise ValueError("a head size above 256 needs a plan of your own")
    if q.element_size() == 4 or card == "turing":
        return Plan(16, 32 if width <= 64 else 16, 4, 1, precision=precision)
    if card == "hopper" and width == 128:
        return Plan(16, 128, 4, 3)
    return Plan(16, 64 if width <= 128 else 32, 4, 2 if card == "amd" else 3)


def paged_plan(q: torch.Tensor, precision: str = "ieee") -> Plan:
    """The same tiles. The page numbers take half of the stages, so there are more."""
    plan = decoding_plan(q, q, precision)
    return plan._replace(stages=5) if plan.stages == 3 else plan


def prefill_plan(q: torch.Tensor, precision: str = "ieee") -> Plan:
    """Tiles for many queries, of the dtype and head size of `q`."""
    card, width = card_family(), padded(q.shape[-1])
    if q.element_size() == 4 or card == "turing" or width > 128:
        return decoding_plan(q, q, precision)
    return Plan(128, 64, 8, 5) if card == "hopper" else Plan(64, 64, 4, 2)


# --8<-- [start:parts]
def count_parts(programs: int, n_keys: int, plan: Plan, device: torch.device) -> int:
    """Enough parts to fill the card, which without them would get `programs`."""
    tiles = triton.cdiv(n_keys, plan.keys)
    if tiles <= FEWEST_TILES:
        return 1  # the launch that merges would cost more than it saves
    programs_an_sm = 1 if plan.keys == 128 else 2  # as shared memory allows
    to_fill = programs_an_sm * sm_count(device) // max(programs, 1)
    wanted = min(max(to_fill, triton.cdiv(n_keys, LONGEST_PART)), MOST_PARTS)
    return triton.cdiv(tiles, triton.cdiv(tiles, wanted))  # so that none is empty
    # --8<-- [end:parts]

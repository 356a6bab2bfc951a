"""The comparisons accept a card's rounding, and notice one tile that is lost."""

import pytest
import torch

from tests import emulated
from tests.both_ways import assert_agree

# An operation, its sizes, and the side of a tile. The sums are long, the rest short.
CASES = {
    "attention": (emulated.attention, (64, 3001, 64, False), 16),
    "causal attention": (emulated.attention, (768, 768, 16, True), 16),
    "matmul": (emulated.matmul, (64, 64, 4096), 16),
    "linear": (emulated.linear, (4000, 32, 128), 8),
    "layer_norm, many rows": (emulated.layer_norm, (16384, 16), 4),
    "layer_norm, long rows": (emulated.layer_norm, (2, 40000), 1024),
    "rms_norm": (emulated.rms_norm, (2, 40000), 1024),
    "softmax": (emulated.softmax, (2, 100003), 1024),
    "cross_entropy": (emulated.cross_entropy, (2, 128256), 1024),
    "sum": (emulated.row_sum, (5, 40000), 64),
    "activation": (emulated.activation, ("gelu", 2049), 16),
}


def without_last_tile(x, side):
    """The last, since under a causal mask its values are the smallest."""
    x = x.clone()
    x[(slice(-side, None),) * x.dim()] = 0
    return x


def with_a_sum_cut_short(compute, name, side):
    return compute(lambda which, x: without_last_tile(x, side) if which == name else x)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize(("operation", "sizes", "side"), CASES.values(), ids=CASES)
def test_rounding_passes_and_a_lost_tile_fails(operation, sizes, side, dtype):
    compute, check = operation(dtype, *sizes)
    sums = []
    right = compute(lambda name, x: sums.append(name) or x)
    check(**right)

    faults = {
        f"a tile of {name} is zero": right | {name: without_last_tile(result, side)}
        for name, result in right.items()
    } | {
        f"the sum {name!r} lacks a tile": with_a_sum_cut_short(compute, name, side)
        for name in sums
    }
    for fault, results in faults.items():
        with pytest.raises(AssertionError, match=r"elements are wrong|not close"):
            check(**results)
            pytest.fail(f"it goes unnoticed that {fault}")


def test_the_two_ways_of_a_launch_may_differ_only_by_rounding():
    x = torch.randn(256).bfloat16()
    assert_agree([x], lambda: x.mul_(3).div_(3), lambda: None)
    with pytest.raises(AssertionError):
        assert_agree([x], lambda: x[:16].mul_(1.1), lambda: None)

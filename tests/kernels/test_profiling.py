from functools import partial

import pytest

from snippets.kernels.profiling.by_column import lengths_by_column
from snippets.kernels.profiling.by_tile import lengths_by_tile
from tests.support import FLOATS, assert_close, meta, randn

STEPS = [lengths_by_column, partial(lengths_by_column, widen=False), lengths_by_tile]


def launches():
    for lengths in STEPS[1:]:
        lengths(meta(16384, 16384))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("lengths", STEPS)
def test_values(lengths, dtype):
    x = 300 * randn(1100, 67, dtype=dtype)  # the squares would overflow float16
    assert_close(lengths(x), x.double().norm(dim=0), 8)
    with pytest.raises(ValueError, match="contiguous"):
        lengths(x.T)

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from snippets.simulator.views import View


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 13)), max_size=3))
def test_offsets_lead_back_to_the_first_element_there_as_in_pytorch(dimensions):
    shape, strides = (tuple(pair[i] for pair in dimensions) for i in (0, 1))
    offsets = torch.arange(200).as_strided(shape, strides).flatten().tolist()
    view, probes = View("x", shape, strides), range(-5, 130)
    assert view.offsets().tolist() == offsets
    assert view.locate(np.array(probes)).tolist() == [
        offsets.index(probe) if probe in offsets else -1 for probe in probes
    ]
    assert view.span == max(offsets, default=-1) + 1
    assert not view.is_dense or set(offsets) == set(range(view.span))

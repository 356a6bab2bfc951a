import pytest
import torch

from snippets.inspection import OutOfBoundsError, tracing
from snippets.kernels.tracing.bugs import racing, short_grid, unmasked
from snippets.kernels.tracing.undefined import largest
from tests.support import DEVICE, meta


def launches():
    unmasked(meta(4096))
    largest(meta(1000))
    racing(meta(4096, dtype=torch.float32))


def test_the_bugs_hide_in_one_whole_block():
    x = torch.arange(4.0, device=DEVICE)
    assert unmasked(x).tolist() == short_grid(x).tolist() == [0, 2, 4, 6]
    assert racing(x).tolist() == [6] and largest(x).tolist() == [3]


@pytest.mark.interpreter
def test_the_unmasked_load_is_stopped():
    with pytest.raises(OutOfBoundsError, match=r"program 2 read x\[10\]"):
        unmasked(torch.ones(10))


@pytest.mark.interpreter
@pytest.mark.parametrize(
    ("launcher", "kind"),
    [
        (short_grid, "never written"),
        (racing, "written twice"),
        (largest, "undefined lanes"),
    ],
)
def test_the_tracer_names_the_bug(launcher, kind):
    with tracing() as trace:
        launcher(torch.ones(10))
    assert [finding.kind for finding in trace.findings] == [kind]


@pytest.mark.gpu
def test_the_race_loses_most_of_the_sum_on_a_gpu():
    assert racing(torch.ones(2**20, device=DEVICE)).item() < 2**19

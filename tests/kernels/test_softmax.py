from functools import partial

import pytest
import torch

from snippets.kernels.softmax.backward import softmax_backward
from snippets.kernels.softmax.backward_long import (
    softmax_backward_packets,
    softmax_backward_relay,
)
from snippets.kernels.softmax.chunks import softmax_chunks
from snippets.kernels.softmax.one_row import softmax_one_row
from snippets.kernels.softmax.online import softmax_online
from snippets.kernels.softmax.packets import softmax_packets
from snippets.kernels.softmax.relay import plan_pieces, softmax_relay
from snippets.kernels.softmax.several_rows import softmax_several_rows
from snippets.kernels.softmax.strided import softmax_strided, softmax_strided_backward
from snippets.kernels.softmax.unfused import softmax_unfused
from tests.softmax_support import (
    check_softmax,
    check_softmax_gradient,
    scores,
    special_rows,
)
from tests.support import DEVICE, FLOATS, meta, randn

# Tiny blocks, so that a short row takes several turns of every loop.
FORWARD = {
    "one_row": softmax_one_row,
    "several_rows": partial(softmax_several_rows, tile=256),
    "chunks": partial(softmax_chunks, rows=2, block=32, num_warps=1),
    "ahead": partial(softmax_chunks, block=32, num_warps=1, stages=3),
    "online": partial(softmax_online, block=32, num_warps=1),
    "packets": partial(softmax_packets, packets=4, num_warps=1),
    "relay": partial(softmax_relay, width=40, packets=4, num_warps=1),
    "strided": lambda x: softmax_strided(x, torch.empty_like(x), tile=32),
}
BACKWARD = {
    "tile": partial(softmax_backward, tile=256),
    "packets": partial(softmax_backward_packets, packets=4, num_warps=1),
    "relay": partial(softmax_backward_relay, width=40, packets=4, num_warps=1),
    "strided": lambda y, dy: softmax_strided_backward(y, dy, torch.empty_like(y), 32),
}
each_step = pytest.mark.parametrize("softmax", FORWARD.values(), ids=FORWARD)
# Eight rows of an odd width begin at every place in a packet.
each_shape = pytest.mark.parametrize(
    "shape", [(1, 1), (8, 3), (8, 11), (3, 64), (3, 99)]
)


def launches():
    """The operation's own check covers the kernels that it picks at other widths."""
    x = meta(4096, 1024)
    for softmax in (softmax_one_row, softmax_several_rows, softmax_online):
        softmax(x)
    softmax_chunks(meta(4096, 10007))
    softmax_backward(x, x)
    softmax_strided(x.T, x.T)
    softmax_strided_backward(x.T, x.T, x.T)
    x = meta(4096, 50257)
    softmax_packets(x)
    softmax_relay(x)
    softmax_backward_packets(x, x)
    softmax_backward_relay(x, x)


@pytest.mark.parametrize("softmax", [softmax_unfused, *FORWARD.values()])
def test_known_values(softmax):
    out = softmax(torch.tensor([[1.0, 2.0, 3.0, 4.0]], device=DEVICE))
    expected = [0.0320586, 0.0871443, 0.2368828, 0.6439143]
    assert out[0].tolist() == pytest.approx(expected, abs=2e-7)


@each_step
@each_shape
def test_values(softmax, shape):
    x = scores(*shape)
    check_softmax(softmax(x), x)


@each_step
@pytest.mark.parametrize("dtype", FLOATS)
def test_extreme_values(softmax, dtype):
    x = special_rows(67, dtype)
    check_softmax(softmax(x), x)


@pytest.mark.parametrize("backward", BACKWARD.values(), ids=BACKWARD)
@each_shape
def test_gradient(backward, shape):
    y, dy = scores(*shape).softmax(1), randn(*shape)
    check_softmax_gradient(backward(y, dy), y, dy)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("softmax", "shape"),
    [
        (softmax_one_row, (1000, 32768)),
        (softmax_several_rows, (100003, 100)),
        (softmax_chunks, (600, 40961)),
        (softmax_online, (600, 50257)),
        (softmax_packets, (600, 50257)),
        (softmax_relay, (200, 128256)),
    ],
)
def test_real_sizes(softmax, shape):
    x = scores(*shape, dtype=FLOATS[-1])
    check_softmax(softmax(x), x)


@pytest.mark.gpu
def test_the_relay_gives_the_same_bits_whatever_order_programs_run_in():
    """Far more programs than the card holds, each with little to do before waiting."""
    x = scores(301, 40001)
    first = FORWARD["relay"](x)
    check_softmax(first, x)
    for _ in range(20):
        assert torch.equal(FORWARD["relay"](x), first)


@pytest.mark.parametrize("n_cols", [1, 4096, 4097, 2**22 + 1, 2**33 + 5])
def test_pieces_cover_the_row_and_fit_one_block(n_cols):
    width, n_pieces = plan_pieces(n_cols, 4096)
    assert (n_pieces - 1) * width < n_cols <= n_pieces * width
    assert n_pieces <= 1024


def test_what_the_steps_do_not_accept_is_refused():
    for name in FORWARD.keys() - {"strided"}:
        for x in (randn(4), randn(4, 6).T, randn(3, 0)):
            with pytest.raises(ValueError, match="contiguous matrices"):
                FORWARD[name](x)
    for softmax in (softmax_one_row, softmax_several_rows):
        with pytest.raises(ValueError, match="up to 32768 columns, not 32769"):
            softmax(meta(1, 32769))
    for backward in BACKWARD.values():
        with pytest.raises(ValueError, match="shape"):
            backward(randn(2, 3), randn(3, 2))

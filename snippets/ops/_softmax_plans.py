"""Which softmax kernel takes a contiguous matrix, and with what configuration."""

import triton
from torch import Tensor

from snippets import runtime
from snippets.kernels.softmax.backward import softmax_backward
from snippets.kernels.softmax.backward_long import (
    softmax_backward_packets,
    softmax_backward_relay,
)
from snippets.kernels.softmax.chunks import LONGEST_ROW, softmax_chunks
from snippets.kernels.softmax.packets import softmax_packets
from snippets.kernels.softmax.relay import softmax_relay
from snippets.kernels.softmax.several_rows import softmax_several_rows
from snippets.ops import _cards

# The elements that a program takes at once, unless one row has more.
TILE = 16384 if runtime.INTERPRETED else 2048
# The most columns, and their chunk. With fewer threads, two programs may fit an SM.
LARGEST_CHUNKS = [
    (18432, 2048), (20480, 4096), (28672, 1024), (32768, 2048), (LONGEST_ROW, 4096),
]  # fmt: skip
# Past this, the rows that are being worked on no longer fit L2 together.
LONGEST_WHOLE_ROW = 81920


def forward(x: Tensor) -> Tensor:
    """Read each row once where it fits the registers, and otherwise twice."""
    n_cols = x.size(1)
    fills_a_block = n_cols <= 1024 or 8 * n_cols > 7 * triton.next_power_of_2(n_cols)
    is_aligned = n_cols % 8 == 0
    if n_cols < 16 or (is_aligned and fills_a_block and n_cols <= 8192):
        return softmax_several_rows(x, TILE)
    if n_cols <= 128:  # few threads a row, since each costs two exchanges
        block = 8 if n_cols <= 64 else 16
        return softmax_chunks(x, TILE // 16 // block, block, 4)
    has_room = x.element_size() == 2 and _cards.family() == "hopper"  # for two rows
    if is_aligned and 28672 < n_cols <= 32768 and has_room:
        # A row fills the SM's registers, so no other program can load meanwhile.
        return softmax_chunks(x, 1, 8192, 32, stages=3)
    if n_cols <= LONGEST_ROW:
        # Three chunks a row or more, and 8 elements of each a thread.
        largest = next(block for n, block in LARGEST_CHUNKS if n_cols <= n)
        block = min(triton.next_power_of_2(triton.cdiv(n_cols, 5)), largest)
        num_warps = max(block // 256, 4)
        return softmax_chunks(x, num_warps * 256 // block, block, num_warps)
    if n_cols <= LONGEST_WHOLE_ROW:
        return softmax_packets(x)
    return softmax_relay(x)


def backward(y: Tensor, dy: Tensor) -> Tensor:
    """The same choice for the gradient, which has two rows to hold."""
    n_cols = y.size(1)
    if n_cols <= 1024 or (n_cols <= 16384 and n_cols % 8 == 0):
        return softmax_backward(y, dy, TILE)
    if n_cols <= 32768:
        packets = min(triton.next_power_of_2(n_cols) // 16, 1024)
        return softmax_backward_packets(y, dy, packets, max(packets // 64, 4))
    return softmax_backward_relay(y, dy)

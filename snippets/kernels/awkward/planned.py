"""A matmul of any shape: align the rows if need be, then run the cheapest plan."""

import torch

from snippets.kernels.awkward.padding import resize_rows
from snippets.kernels.awkward.pieces import result_for
from snippets.kernels.awkward.planning import HOPPER_TILES, Plan, plan
from snippets.kernels.awkward.split_k import matmul_split_k
from snippets.kernels.awkward.stream_k import matmul_stream_k
from snippets.kernels.awkward.strips import matmul_strips
from snippets.kernels.cards import card_family
from snippets.kernels.device import sm_count
from snippets.kernels.matmul.describing import describable
from snippets.kernels.matmul.fused import matmul_fused
from snippets.kernels.matmul.shapes import MODEST, Tiles, matmul_sizes


def tiles_that_fit() -> tuple[Tiles, ...]:
    return HOPPER_TILES if card_family() == "hopper" else (MODEST,)


def follow(
    chosen: Plan, a: torch.Tensor, b: torch.Tensor, out: torch.Tensor | None = None
) -> torch.Tensor:
    """a @ b for 16-bit matrices with aligned rows or columns, N a multiple of 8."""
    if chosen.schedule == "strips":
        return matmul_strips(a, b, chosen.tiles, out)
    if chosen.schedule == "split-K":
        return matmul_split_k(a, b, chosen.n_parts, chosen.tiles, out)
    if chosen.schedule == "stream-K":
        return matmul_stream_k(a, b, chosen.tiles, out=out)
    c = result_for(a, b, out)
    return matmul_fused(a[None], b[None], c[None], tiles=chosen.tiles)[0]


def aligned(x: torch.Tensor) -> bool:
    return describable(x[None]) or describable(x.T[None])


# --8<-- [start:launcher]
def matmul_planned(
    a: torch.Tensor, b: torch.Tensor, out: torch.Tensor | None = None
) -> torch.Tensor:
    """a @ b for 16-bit matrices of any strides, below 2**31 elements once padded."""
    M, N, K = matmul_sizes(a, b)
    if 0 in (M, N, K):
        return result_for(a, b, out).zero_()
    # 8 elements would satisfy a descriptor. With 64, rows start on whole cache lines.
    if not aligned(a):
        a = resize_rows(a, K + -K % 64)[:, :K]
    if not aligned(b) or N % 8:  # the result's rows must be aligned too
        b = resize_rows(b, N + -N % 64)
    chosen = plan(M, b.shape[1], K, sm_count(a.device), tiles_that_fit())
    if b.shape[1] == N:
        return follow(chosen, a, b, out)
    return resize_rows(follow(chosen, a, b), N, out)
    # --8<-- [end:launcher]


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    a = torch.randint(-3, 4, (15, 33), device=device).half()
    b = torch.randint(-3, 4, (33, 21), device=device).half()
    print("equal to PyTorch:", torch.equal(matmul_planned(a, b), a @ b))

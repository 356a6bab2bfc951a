"""The persistent matmul for batches and transposed operands, with a fused epilogue."""

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

from snippets.kernels.device import sm_count
from snippets.kernels.grid_layout.grouped import grouped_tile
from snippets.kernels.matmul.choosing import LARGE_TILES, choose_tiles
from snippets.kernels.matmul.describing import describable, describe
from snippets.kernels.matmul.epilogues import lean_gelu_tanh
from snippets.kernels.matmul.shapes import Tiles

# The "hopper" tiles were picked by timing on an H100. The rest are only known to fit.
DESCRIPTOR_TILES = {
    "hopper": [
        Tiles(128, 256, 64, 8, 4),
        Tiles(128, 128, 64, 4, 5),
        Tiles(64, 128, 64, 4, 6),
        Tiles(64, 64, 128, 4, 5),
    ],
    "consumer": [Tiles(128, 128, 32, 8, 4), Tiles(64, 64, 64, 4, 4)],
}


@triton.jit
def load_tile(desc, batch, row, col, TRANSPOSED: tl.constexpr):
    if TRANSPOSED:  # the tensor cores read a 16-bit tile either way round
        tile = desc.load([batch, col, row])
        return tile.reshape(tile.shape[1], tile.shape[2]).T
    else:
        tile = desc.load([batch, row, col])
        return tile.reshape(tile.shape[1], tile.shape[2])


# --8<-- [start:epilogue]
@triton.jit
def finish(
    acc, c_desc, before_desc, bias_ptr, bias_stride, batch, row, col, N,
    ACTIVATION: tl.constexpr,
):  # fmt: skip
    shape: tl.constexpr = c_desc.block_shape
    # Each `is not None` is settled by the compiler, and costs nothing in a launch.
    if bias_ptr is not None:
        cols = col + tl.arange(0, acc.shape[1])
        bias = tl.load(bias_ptr + cols * bias_stride, mask=cols < N)
        acc += bias.to(tl.float32)[None, :]
    if before_desc is not None:  # the backward pass needs the activation's input
        before_desc.store([batch, row, col], acc.to(c_desc.dtype).reshape(shape))
    if ACTIVATION is not None:
        acc = ACTIVATION(acc)
    c_desc.store([batch, row, col], acc.to(c_desc.dtype).reshape(shape))
    # --8<-- [end:epilogue]


@triton.jit
def halves(acc):
    """The left and right halves of a tile. No value leaves its register."""
    pairs = acc.reshape(acc.shape[0], 2, acc.shape[1] // 2).permute(0, 2, 1)
    return tl.split(pairs)


# --8<-- [start:kernel]
@triton.jit(do_not_specialize=["batches", "M"])
def fused_kernel(
    a_desc, b_desc, c_desc, before_desc, bias_ptr, bias_stride, batches, M, N, K,
    A_TRANSPOSED: tl.constexpr, B_TRANSPOSED: tl.constexpr, ACTIVATION: tl.constexpr,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
    GROUP: tl.constexpr, SPLIT_K: tl.constexpr,
):  # fmt: skip
    down, across = tl.cdiv(M, BLOCK_M), tl.cdiv(N, BLOCK_N)
    first, step = tl.program_id(0), tl.num_programs(0)
    for tile in tl.range(first, batches * down * across, step, flatten=True):
        batch = tile // (down * across)
        tile_row, tile_col = grouped_tile(tile % (down * across), down, across, GROUP)
        row, col = tile_row * BLOCK_M, tile_col * BLOCK_N
        # With SPLIT_K there is one matrix, and each `batch` sums its own stretch of K.
        source, start = (0, batch * K) if SPLIT_K else (batch, 0)
        acc = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
        for k in range(0, K, BLOCK_K):
            a = load_tile(a_desc, source, row, start + k, A_TRANSPOSED)
            b = load_tile(b_desc, source, start + k, col, B_TRANSPOSED)
            acc = tl.dot(a, b, acc)
        # A store waits in shared memory. By halves, it leaves room for one more stage.
        parts = halves(acc)
        for i in tl.static_range(2):
            finish(
                parts[i], c_desc, before_desc, bias_ptr, bias_stride,
                batch, row, col + i * (BLOCK_N // 2), N, ACTIVATION,
            )  # fmt: skip
            # --8<-- [end:kernel]


def describe_operand(
    x: torch.Tensor, rows: int, cols: int
) -> tuple[TensorDescriptor, bool]:
    """A descriptor of `x`, or else of its transpose, and whether it is the latter."""
    if describable(x):
        return describe(x, [1, rows, cols]), False
    return describe(x.mT, [1, cols, rows]), True


def matmul_fused(
    a: torch.Tensor,
    b: torch.Tensor,
    out: torch.Tensor,
    bias: torch.Tensor | None = None,
    activation: triton.JITFunction | None = None,
    before: torch.Tensor | None = None,
    tiles: Tiles | None = None,
) -> torch.Tensor:
    """Write activation(a @ b + bias) to `out`, and a @ b + bias to any `before`.

    All are 16-bit batches of matrices that a descriptor can describe, `a` and `b`
    perhaps once transposed, and the rows of `out` are a multiple of 16 bytes long.
    Given a batch of one and several matrices in `out`, each gets a part of the sum.
    """
    (batches, M, N), K = out.shape, a.shape[2]
    split_k = len(a) == 1 < batches and bias is None and activation is None
    given = 1 if split_k else batches
    if a.shape != (given, M, K) or b.shape != (given, K, N) or N % 8:
        raise ValueError("a, b and out must be batches that match, N a multiple of 8")
    # A float32 result waits in the shared memory that a fourth stage would need.
    table = DESCRIPTOR_TILES if out.element_size() == 2 else LARGE_TILES
    tiles = tiles or choose_tiles(table, out)
    if split_k:
        K = triton.cdiv(K, batches * tiles.k) * tiles.k
    if bias is not None and (bias.shape != (N,) or N * bias.stride(0) >= 2**31):
        raise ValueError(f"bias must be {N} long, and span below 2**31 elements")
    a_desc, a_transposed = describe_operand(a, tiles.m, tiles.k)
    b_desc, b_transposed = describe_operand(b, tiles.k, tiles.n)
    half = [1, tiles.m, tiles.n // 2]
    n_tiles = batches * triton.cdiv(M, tiles.m) * triton.cdiv(N, tiles.n)
    fused_kernel[(min(n_tiles, sm_count(a.device)),)](
        a_desc, b_desc, describe(out, half),
        None if before is None else describe(before.view_as(out), half),
        bias, 0 if bias is None else bias.stride(0), batches, M, N, K,
        a_transposed, b_transposed, activation, GROUP=16, SPLIT_K=split_k,
        **tiles.options(),
    )  # fmt: skip
    return out


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.randint(-3, 4, (1, 100, 72), device=device).half()
    weight = torch.randint(-3, 4, (1, 200, 72), device=device).half()
    bias = torch.arange(200, device=device).half()
    out = matmul_fused(x, weight.mT, x.new_empty(1, 100, 200), bias, lean_gelu_tanh)
    expected = torch.nn.functional.gelu(x @ weight.mT + bias, approximate="tanh")
    torch.testing.assert_close(out, expected, rtol=2e-3, atol=1e-4)
    print("the same as a linear layer and then GELU")

"""An autotuned matmul, a check against PyTorch, and a benchmark over many sizes."""

import torch
import triton
import triton.language as tl

DEVICE = triton.runtime.driver.active.get_active_torch_device()
ON_NVIDIA = triton.runtime.driver.active.get_current_target().backend == "cuda"
TILES = [
    (128, 256, 64, 3, 8),
    (64, 256, 32, 4, 4),
    (128, 128, 32, 4, 4),
    (64, 32, 32, 5, 2),
]


@triton.autotune(
    configs=[
        triton.Config({"TM": m, "TN": n, "TK": k}, num_stages=stages, num_warps=warps)
        for m, n, k, stages, warps in TILES
    ],
    key=["M", "N", "K"],
)
@triton.heuristics({"WHOLE_K": lambda args: args["K"] % args["TK"] == 0})
@triton.jit
def product(
    a,
    b,
    c,
    M,
    N,
    K,
    a_row,
    b_row,
    c_row,
    TM: tl.constexpr,
    TN: tl.constexpr,
    TK: tl.constexpr,
    WHOLE_K: tl.constexpr,
):
    across = tl.cdiv(N, TN)
    tile = tl.program_id(0)
    down, right = tl.swizzle2d(tile // across, tile % across, tl.cdiv(M, TM), across, 8)
    rows, cols = down * TM + tl.arange(0, TM), right * TN + tl.arange(0, TN)
    inner = tl.arange(0, TK)
    tl.assume(a_row > 0)
    a += (rows % M)[:, None] * a_row + inner[None, :]
    b += inner[:, None] * b_row + (cols % N)[None, :]
    total = tl.zeros((TM, TN), tl.float32)
    for left in range(K, 0, -TK):
        if WHOLE_K:
            total = tl.dot(tl.load(a), tl.load(b), total)
        else:
            x = tl.load(a, inner[None, :] < left, 0.0)
            total = tl.dot(x, tl.load(b, inner[:, None] < left, 0.0), total)
        a += TK
        b += TK * b_row
    inside = (rows < M)[:, None] & (cols < N)[None, :]
    tl.store(c + rows[:, None] * c_row + cols[None, :], total.to(tl.float16), inside)


def multiply(a, b):
    (M, K), N = a.shape, b.shape[1]
    c = torch.empty((M, N), device=a.device, dtype=torch.float16)
    grid = lambda META: (triton.cdiv(M, META["TM"]) * triton.cdiv(N, META["TN"]),)
    product[grid](a, b, c, M, N, K, a.stride(0), b.stride(0), c.stride(0))
    return c


def operands(M, N, K):
    return [torch.randn(shape, device=DEVICE).half() for shape in ((M, K), (K, N))]


torch.manual_seed(0)
a, b = operands(512, 512, 512)
assert torch.allclose(multiply(a, b), a @ b, atol=2e-2, rtol=2e-3)
print("chose", product.best_config)


@triton.testing.perf_report(
    [
        triton.testing.Benchmark(
            x_names=["M", "N", "K"],
            x_vals=range(4096, 255, -256),
            line_arg="who",
            line_vals=["library", "mine"],
            line_names=["cuBLAS" if ON_NVIDIA else "rocBLAS", "mine"],
            ylabel="TFLOP/s",
            plot_name="square",
            args={},
        )
    ]
)
def speed(M, N, K, who):
    a, b = operands(M, N, K)
    work = multiply if who == "mine" else torch.matmul
    times = triton.testing.do_bench(lambda: work(a, b), quantiles=[0.5, 0.8, 0.2])
    return [2e-9 * M * N * K / ms for ms in times]


speed.run(print_data=True)

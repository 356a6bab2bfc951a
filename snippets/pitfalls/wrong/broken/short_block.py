"""Sum each row of a matrix. Broken: the block is shorter than a row."""

import torch
import triton
import triton.language as tl

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:listing]
@triton.jit
def sum_kernel(x_ptr, out_ptr, n_cols, BLOCK: tl.constexpr):
    row, cols = tl.program_id(0), tl.arange(0, BLOCK)
    x = tl.load(x_ptr + row * n_cols + cols, mask=cols < n_cols, other=0.0)
    tl.store(out_ptr + row, tl.sum(x))


def row_sums(x: torch.Tensor) -> torch.Tensor:
    out, n_cols = x.new_empty(len(x)), x.size(1)
    sum_kernel[(len(x),)](x, out, n_cols, BLOCK=64)
    return out


def main() -> None:
    x = torch.ones(2, 128, device=DEVICE)
    print("kernel", row_sums(x).tolist())
    print("torch ", x.sum(1).tolist())
    # --8<-- [end:listing]


if __name__ == "__main__":
    main()

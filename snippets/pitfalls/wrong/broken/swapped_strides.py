"""Copy a narrow matrix. Broken: its strides are passed in the wrong order."""

import torch
import triton
import triton.language as tl

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:listing]
@triton.jit
def copy_kernel(x_ptr, out_ptr, n_cols, stride_row, stride_col, BLOCK: tl.constexpr):
    row, cols = tl.program_id(0), tl.arange(0, BLOCK)
    x = tl.load(x_ptr + row * stride_row + cols * stride_col, mask=cols < n_cols)
    tl.store(out_ptr + row * n_cols + cols, x, mask=cols < n_cols)


def copy(x: torch.Tensor) -> torch.Tensor:
    out, (n_rows, n_cols) = x.new_empty(x.shape), x.shape
    block = triton.next_power_of_2(n_cols)
    copy_kernel[(n_rows,)](x, out, n_cols, x.stride(1), x.stride(0), block)
    return out


def main() -> None:
    x = torch.arange(6, device=DEVICE).view(3, 2)
    print("kernel", copy(x).tolist())
    print("torch ", x.clone().tolist())
    # --8<-- [end:listing]


if __name__ == "__main__":
    main()

"""Scale each row to length 1: a first draft, which passes its own test and is wrong."""

import torch
import triton
import triton.language as tl


# --8<-- [start:kernel]
@triton.jit
def unit_rows_kernel(x_ptr, out_ptr, n_cols, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * n_cols + tl.arange(0, BLOCK)
    x = tl.load(x_ptr + offsets)
    length = tl.sqrt(tl.sum(x * x).to(tl.float32))
    tl.store(out_ptr + offsets, x / length)


def unit_rows(x: torch.Tensor) -> torch.Tensor:
    """Each row of a matrix, divided by its length."""
    n_rows, n_cols = x.shape
    out = x.new_empty(x.shape)
    unit_rows_kernel[(n_rows,)](x, out, n_cols, triton.next_power_of_2(n_cols))
    return out
    # --8<-- [end:kernel]


# --8<-- [start:check]
mine = unit_rows


def reference(x: torch.Tensor) -> torch.Tensor:
    return x / x.norm(dim=1, keepdim=True)


def inputs(size: int, device: str) -> tuple[torch.Tensor]:
    return (torch.randn(size + 2, size, device=device).half(),)
    # --8<-- [end:check]


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    print(unit_rows(torch.tensor([[3.0, 4.0], [0.0, 2.0]], device=device)))

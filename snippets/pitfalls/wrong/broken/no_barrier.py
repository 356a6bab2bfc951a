"""Double each row, and reverse it through memory. Broken: it has no barrier."""

import torch
import triton
import triton.language as tl

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:listing]
@triton.jit
def reverse_kernel(x_ptr, scratch_ptr, out_ptr, BLOCK: tl.constexpr):
    start, cols = tl.program_id(0) * BLOCK, tl.arange(0, BLOCK)
    tl.store(scratch_ptr + start + cols, 2 * tl.load(x_ptr + start + cols))
    reversed_row = tl.load(scratch_ptr + start + BLOCK - 1 - cols)
    tl.store(out_ptr + start + cols, reversed_row)


def reverse(x: torch.Tensor) -> torch.Tensor:
    scratch, out = torch.zeros_like(x), torch.empty_like(x)
    reverse_kernel[(len(x),)](x, scratch, out, BLOCK=x.size(1), num_warps=32)
    return out


def main() -> None:
    x = torch.ones(256, 1024, device=DEVICE)
    for name, y in ("kernel", reverse(x)), ("torch ", 2 * x.flip(1)):
        print(name, "every element is 2:", bool((y == 2).all()))
    # --8<-- [end:listing]


if __name__ == "__main__":
    main()

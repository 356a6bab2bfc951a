"""Three bugs, each of which passes a likely test. Do not copy these kernels."""

import torch
import triton
import triton.language as tl


# --8<-- [start:unmasked]
@triton.jit
def unmasked_kernel(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(x_ptr + offsets)
    tl.store(out_ptr + offsets, 2 * x, mask=offsets < n)
    # --8<-- [end:unmasked]


def unmasked(x: torch.Tensor) -> torch.Tensor:
    """Double a vector, and read past its end unless 4 divides its length."""
    out = torch.empty_like(x)
    unmasked_kernel[(triton.cdiv(len(x), 4),)](x, out, len(x), BLOCK=4)
    return out


# --8<-- [start:short_grid]
def short_grid(x: torch.Tensor) -> torch.Tensor:
    out = torch.empty_like(x)
    unmasked_kernel[(len(x) // 4,)](x, out, len(x), BLOCK=4)
    return out
    # --8<-- [end:short_grid]


# --8<-- [start:racing]
@triton.jit
def racing_kernel(x_ptr, total_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(x_ptr + offsets, mask=offsets < n, other=0.0)
    so_far = tl.load(total_ptr)
    tl.store(total_ptr, so_far + tl.sum(x))
    # --8<-- [end:racing]


def racing(x: torch.Tensor) -> torch.Tensor:
    """Sum a vector, correctly only if the programs run one at a time."""
    total = x.new_zeros(1)
    racing_kernel[(triton.cdiv(len(x), 4),)](x, total, len(x), BLOCK=4)
    return total


if __name__ == "__main__":
    from sys import argv

    device = "cuda" if torch.cuda.is_available() else "cpu"
    bugs = [short_grid, racing, unmasked]
    for bug in [bug for bug in bugs if bug.__name__ in argv] or bugs:
        for n in (4, 10):  # every bug hides at the first length
            x = torch.randint(1, 10**5, (n,), device=device).float()
            wrong = bug(x) != (x.sum() if bug is racing else 2 * x)
            print(f"{bug.__name__}, {n} elements: {wrong.sum()} wrong")
    print("Right values do not clear a kernel. To see each bug, trace it by name:")
    print("    triton-measured trace bugs.py racing")

"""Double a vector. Broken: the launch has its two tensors the wrong way round."""

import torch
import triton
import triton.language as tl

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:listing]
@triton.jit
def double_kernel(out_ptr, x_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(x_ptr + offsets, mask=offsets < n)
    tl.store(out_ptr + offsets, 2 * x, mask=offsets < n)


def double(x: torch.Tensor) -> torch.Tensor:
    out = torch.zeros_like(x)
    double_kernel[(triton.cdiv(len(x), 4),)](x, out, len(x), BLOCK=4)
    return out


def main() -> None:
    print("kernel", double(torch.ones(3, device=DEVICE)).tolist())
    print("torch ", (2 * torch.ones(3, device=DEVICE)).tolist())
    # --8<-- [end:listing]


if __name__ == "__main__":
    main()

"""An activation cut down for the end of a matmul, where every instruction shows."""

import triton
import triton.language as tl


# --8<-- [start:gelu_tanh]
@triton.jit
def lean_gelu_tanh(x):
    # x * sigmoid(2u), with log2(e) folded into 2u. If exp2 overflows, 0 is right.
    root = tl.rsqrt(1 + tl.exp2(x * (-2.3022082 - 0.10294324 * x * x)))
    return x * root * root  # fewer instructions than a division
    # --8<-- [end:gelu_tanh]

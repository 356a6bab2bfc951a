"""The activations, as functions of a float32 block that any kernel can call.

They neither load nor store. Each keeps its relative accuracy however small the result,
is finite for every finite input, and treats NaN and infinity as PyTorch does.
"""

import triton
import triton.language as tl


# --8<-- [start:relu]
@triton.jit
def relu(x):
    return tl.where(x < 0, 0.0, x)  # tl.maximum(x, 0) would turn NaN into 0
    # --8<-- [end:relu]


# --8<-- [start:silu]
@triton.jit
def sigmoid(x):
    e = tl.exp(-tl.abs(x))  # from 0 to 1, so it cannot overflow
    return tl.where(x < 0, e, 1.0) / (1 + e)


@triton.jit
def silu(x):
    return x * sigmoid(x)
    # --8<-- [end:silu]


# --8<-- [start:gelu_tanh]
@triton.jit
def gelu_tanh(x):
    # (1 + tanh(u)) / 2 is sigmoid(2u), and 2u is sqrt(8/pi) (x + 0.044715 x^3).
    return x * sigmoid(x * (1.59576912 + 0.0713548163 * x * x))
    # --8<-- [end:gelu_tanh]


# --8<-- [start:gelu]
@triton.jit
def bell(x):
    return tl.exp2(-0.72134752 * x * x)  # exp(-x^2 / 2)


@triton.jit
def normal_cdf(x):
    # The area of the tail beyond |x|, over bell(x), is nearly a polynomial in t.
    # This one was fitted for the least relative error: 2e-7 for |x| up to 14.5.
    root = tl.rsqrt(1 + 0.3 * tl.abs(x))
    t = root * root  # two instructions, where a division takes seven
    p = ((0.0354263815 * t - 0.156169172) * t + 0.204574686) * t - 0.0520499718
    p = (((p * t + 0.127699982) * t + 0.100173505) * t + 0.120712525) * t
    tail = (p + 0.119631982) * t * bell(x)
    return tl.where(x < 0, tail, 1 - tail)


@triton.jit
def gelu(x):
    return x * normal_cdf(x)
    # --8<-- [end:gelu]


# --8<-- [start:mish]
@triton.jit
def mish(x):
    e = tl.exp(tl.minimum(x, 20.0))  # by 20 the gate is 1, and e * e still fits
    n = e * (e + 2)
    return x * (n / (n + 2))  # tanh(log(1 + e)), multiplied out
    # --8<-- [end:mish]

"""The stand-in for Triton's C++ part, beside the real one."""

import numpy as np
import pytest
from triton._C import libtriton as real

from snippets.browser import libtriton, memory
from snippets.errors import UserError

_, _, ir, ours, _ = libtriton.modules()
N = 16


def both_memories(values):
    """The same values where each can reach them, and the address of the first."""
    storage = memory.Storage(values.copy().view(np.uint8))
    plain = values.copy()
    return [
        (ours, storage, storage.data.view(values.dtype), storage.data_ptr()),
        (real.interpreter, plain, plain, plain.ctypes.data),
    ]


@pytest.mark.parametrize(
    ("operation", "dtype"),
    [
        *((name, "int32") for name in ("ADD", "AND", "OR", "XOR", "MAX", "MIN")),
        *((name, "uint64") for name in ("UMAX", "UMIN", "XCHG", "cas")),
        *(("FADD", name) for name in ("float32", "float64")),
        *((name, "float16") for name in ("load", "store")),
        *((name, "uint8") for name in ("load", "store")),
    ],
)
def test_an_access_does_what_tritons_own_does(operation, dtype):
    rng = np.random.default_rng(0)
    for _ in range(20):
        start, values, other = rng.uniform(0, 4, (3, N)).astype(dtype)
        places, mask = rng.integers(N, size=N), rng.random(N) < 0.7  # some repeat
        seen = []
        for module, _keep, elements, first in both_memories(start):
            at = (first + places * start.itemsize).astype(np.uint64)
            order = module.MEM_SEMANTIC.RELAXED
            if operation == "load":
                old = module.load(at, mask, other, start.dtype)
            elif operation == "store":
                old = module.store(at, values, mask) or start
            elif operation == "cas":
                old = module.atomic_cas(at, other, values, order)
            else:
                how = getattr(module.RMW_OP, operation)
                old = module.atomic_rmw(how, at, values, mask, order)[mask]
            seen.append((old.tobytes(), elements.tobytes()))
        assert seen[0] == seen[1]


@pytest.mark.skipif(not hasattr(real.interpreter, "fma_fp32"), reason="an older Triton")
@pytest.mark.parametrize("bits", [32, 64])
def test_a_fused_multiply_add_rounds_once(bits):
    x, y = np.random.default_rng(0).normal(size=(2, 500)).astype(f"float{bits}")
    # The last is a tie in float32 if it is first rounded to float64.
    x[-1], y[-1], z = 1 + 2**-12, 1 + 2**-12, -x * y
    z[-1] = 2**-60
    got, want = (getattr(one, f"fma_fp{bits}") for one in (ours, real.interpreter))
    assert got(x, y, z).tobytes() == want(x, y, z).tobytes()


def test_the_enums_have_every_name_of_the_real_ones():
    for name in libtriton.ENUMS:
        assert {*getattr(real.ir, name).__members__} <= {*getattr(ir, name).__members__}


@pytest.mark.parametrize("past", [-4, 4 * N, 2**40, 2])
def test_a_stray_store_is_refused_and_changes_nothing(past):
    (_, _keep, elements, first), _ = both_memories(np.zeros(N, np.float32))
    with pytest.raises(UserError, match="address"):
        ours.store(np.uint64([first + past]), np.float32([1]), True)
    assert not elements.any()

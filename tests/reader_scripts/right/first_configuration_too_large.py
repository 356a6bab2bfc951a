"""The autotuner passes over a configuration that fails a static assertion."""

import torch
import triton
import triton.language as tl


@triton.autotune(
    [triton.Config({"DEPTH": d}) for d in (4096, 16)], key=["k"], reset_to_zero=["out"]
)
@triton.jit
def gram(x, out, k, DEPTH: tl.constexpr):
    rows, inner = tl.arange(0, 16), tl.program_id(0) * DEPTH + tl.arange(0, DEPTH)
    tl.static_assert(DEPTH <= 1024)
    part = tl.load(x + rows[:, None] * k + inner[None, :], inner[None, :] < k, 0.0)
    tl.atomic_add(out + rows[:, None] * 16 + rows[None, :], tl.dot(part, part.T))


x = torch.randint(-3, 4, (16, 40), device="cuda").half()
out = torch.zeros(16, 16, device="cuda")
gram[lambda meta: [triton.cdiv(40, meta["DEPTH"])]](x, out, 40)
assert gram.best_config.kwargs == {"DEPTH": 16}
assert torch.equal(out, x.float() @ x.float().T)

import inspect

import pytest
import torch
from torch.nn.functional import silu

from snippets.kernels.operators import kept
from snippets.kernels.operators.kept import kept_silu
from snippets.kernels.operators.opaque import opaque_silu
from snippets.kernels.operators.registered import registered_silu
from snippets.kernels.operators.transparent import silu_kernel, transparent_silu
from tests.support import DEVICE, meta, randn, run_python


def launches():
    silu_kernel[(1,)](meta(1024), meta(1024), 1024, BLOCK=1024)


def test_the_opaque_operator():
    x, grad = randn(3, 5).T.requires_grad_(), randn(3, 5).T
    assert set(torch.library.opcheck(opaque_silu, (x,)).values()) == {"SUCCESS"}
    outs = opaque_silu(x), silu(x)
    torch.testing.assert_close(*([y, *torch.autograd.grad(y, x, grad)] for y in outs))
    with torch.autocast(DEVICE, dtype=torch.float16):
        assert opaque_silu(x.half()).dtype == torch.float32


def test_the_transparent_operators_kernel():
    x, out = randn(2, 100)
    silu_kernel[(2,)](x, out, 100, BLOCK=64)
    torch.testing.assert_close(out, silu(x))


@pytest.mark.gpu
def test_the_transparent_operator_needs_no_fake():
    x = randn(30, 50).T
    assert set(torch.library.opcheck(transparent_silu, (x,)).values()) == {"SUCCESS"}
    compiled = torch.compile(transparent_silu, fullgraph=True)
    torch.testing.assert_close(compiled(x), silu(x))


def test_the_registered_operator():
    x = randn(3, 5).T
    assert set(torch.library.opcheck(registered_silu, (x,)).values()) == {"SUCCESS"}
    torch.testing.assert_close(registered_silu(x), silu(x))


def test_a_kept_kernel_serves_only_the_calls_that_it_was_compiled_for():
    x = randn(4097)
    for part in [x[:1], x[:7], x[:4096], x[1:], x, x[:4096].half(), x[:0]] * 2:
        torch.testing.assert_close(kept_silu(part), silu(part))
    with pytest.raises(ValueError, match="contiguous"):
        kept_silu(x[::2])


@pytest.mark.gpu
def test_what_the_lesson_says_of_a_key_that_leaves_something_out(tmp_path):
    source = inspect.getsource(kept).partition("if __name__")[0]
    careless = source.replace("x.data_ptr() % 16 == 0, n % 16 == 0, ", "")
    (tmp_path / "careless.py").write_text(f"""{careless}
x, room = torch.ones(33, device="cuda"), torch.zeros(32, device="cuda")
kept_silu(x[:32])
torch.empty_like = lambda x: room[: len(x)]
kept_silu(x[:17])
print(room[17:].any().item())
kept_silu(x[1:]).tolist()
""")
    child = run_python(tmp_path / "careless.py")
    assert child.stdout == "True\n"
    assert "misaligned address" in child.stderr

"""The simulator refuses what the compiler refuses, at its line, and nothing else."""

import pytest
import torch

from snippets.compiling.compiler import compile_launches
from snippets.errors import CannotSimulateError
from snippets.inspection import bounds_checked, tracing
from snippets.simulator.findings import StoppedError
from tests.simulator import bodies
from tests.support import DEVICE

REFUSED = {
    "break, never reached": """
        for i in range(n):
            if i > 99:
                break  # here""",
    "break, unrolled": """
        for i in tl.static_range(4):
            break  # here""",
    "continue": """
        while n > 99 or n == 10:
            n -= 1
            if n > 5:
                continue  # here""",
    "return in a loop": """
        for i in tl.range(0, n, 2, num_stages=2):
            if i > 99:
                return  # here""",
    "a scalar becomes a block": """
        total = 0.0
        for i in range(4):  # here
            total += x""",
    "an integer becomes a float": """
        total = 0
        while total < 3:  # here
            total += scale""",
    "a wider counter": """
        count = 0
        for i in range(n.to(tl.int64)):  # here
            count = i""",
    "the else narrows": """
        if n > 99:  # here
            x = x + 1
        else:
            x = x.to(tl.float16)""",
    "made in a loop": """
        for i in range(n):
            last = x
        x = last  # here""",
    "made in an earlier turn": """
        for i in range(n):
            if i > 0:
                x = last  # here
            last = x""",
    "made in one branch": """
        if n > 2:
            other = x
        x = other  # here""",
    "a plain global": "x = x * LIMIT  # here",
    "a helper with no decorator": "x = plain(x)  # here",
}
X = torch.arange(10.0) - 3
ACCEPTED = {
    "break, compiled away": (
        """
        for i in range(n):
            if FLAG:
                break""",
        X,
    ),
    "an early return": (
        """
        if n > 99:
            return""",
        X,
    ),
    "types change when unrolled": (
        """
        total = 0
        for i in tl.static_range(3):
            total += x
            last = total
        x = last""",
        3 * X,
    ),
    "types change on a constant": (
        """
        if not FLAG:
            x = x.to(tl.float16)
            other = x
        x = other""",
        X,
    ),
    "made in both branches": (
        """
        if n > 99:
            other = x
        elif n > 50:
            other = x + 1
        else:
            other = x + 2
        x = other""",
        X + 2,
    ),
    "a name of the loop's own changes": (
        """
        for i in range(2):
            step = 1
            if i > 0:
                step = 2
            step = step * x
            x += step""",
        6 * X,
    ),
    "a loop's variable is a tensor": (
        """
        for i in range(-3, 0):
            x += (i % 2).to(tl.float32) + i // 2""",
        X - 4,
    ),
    "backwards": (
        """
        for i in range(n, 7, -1):
            x += i""",
        X + 27,
    ),
    "a float argument is float32": (
        "x += (scale.to(tl.float64) * 10 - 1) * 2**26",
        X + 1,
    ),
    "min and max": ("x = min(max(x, 0), min(n, 4))", X.clamp(0, 4)),
    "and, or and not": (
        "x = tl.where((x > 0 and x < 3) or (not FLAG and x == 5), x, 0)",
        X * torch.isin(X, torch.tensor([1, 2, 5])),
    ),
    "two names at once": (
        """
        a, b = 1, 2.5
        x += a.to(tl.float32) + b""",
        X + 3.5,
    ),
    "a constant": (
        """
        HALF: tl.constexpr = B // 2
        x += tl.sum(tl.arange(0, HALF)) * ALLOWED""",
        X + 84,
    ),
    "a constant on the left": (
        "x = tl.where(ALLOWED < x, ALLOWED - x, x.shape[0] * x) + B.value",
        torch.where(X > 3, 3 - X, 16 * X) + 16,
    ),
    "imported by name": ("x = twice(fetch(x_ptr + at, at < n))", 2 * X),
    "a scan of our own": (
        "_, x = tl.associative_scan((tl.full((B,), 1, x.dtype), x), 0, linear)",
        X.cumsum(0),
    ),
    "a combine function that branches": ("x += tl.reduce(x, 0, branching)", X + 6),
}


@pytest.mark.interpreter
@pytest.mark.parametrize("body", REFUSED.values(), ids=REFUSED)
def test_a_refusal_names_its_line(body, tmp_path):
    path, line = bodies.write(tmp_path, body)
    with pytest.raises(StoppedError), tracing() as trace:
        bodies.run(path, X)
    (finding,) = trace.findings
    assert (finding.kind, finding.site.line) == ("does not compile", line)
    assert "# here" in str(finding)


@pytest.mark.filterwarnings("ignore:Logical operators")
@pytest.mark.parametrize(("body", "expected"), ACCEPTED.values(), ids=ACCEPTED)
def test_what_compiles_runs(body, expected, tmp_path, checked_bounds):
    path, _ = bodies.write(tmp_path, body)
    assert torch.equal(bodies.run(path, X.to(DEVICE)).cpu(), expected)


def compile_each(refused, accepted):
    x = torch.empty(10, device="meta")
    for path in accepted:
        bodies.run(path, x)
    for path in refused:
        with pytest.raises(Exception, match=r"at \d+:\d+|Unsupported function"):
            bodies.run(path, x)


@pytest.mark.full
def test_the_compiler_agrees(tmp_path):
    paths = [
        [str(bodies.write(tmp_path, body)[0]) for body in some]
        for some in (REFUSED.values(), (body for body, _ in ACCEPTED.values()))
    ]
    code = f"from {__name__} import compile_each\ncompile_each(*{paths})"
    assert len(compile_launches(code)) == len(ACCEPTED)


@pytest.mark.interpreter
def test_waiting_for_the_launch_before_is_no_work(tmp_path):
    calls = "tl.extra.cuda.gdc_wait()\ntl.extra.cuda.gdc_launch_dependents()"
    with tracing():
        assert torch.equal(bodies.run(bodies.write(tmp_path, calls)[0], X), X)


@pytest.mark.interpreter
def test_inline_assembly_gets_one_sentence(tmp_path):
    call = 'tl.inline_asm_elementwise("mov.b32 $0, $1;", "=r,r", [x], x.dtype, True, 1)'
    path, _ = bodies.write(tmp_path, f"x = {call}")
    with pytest.raises(CannotSimulateError, match="only a GPU"), bounds_checked():
        bodies.run(path, X)


@pytest.mark.interpreter
def test_the_plain_interpreter_keeps_its_faults(tmp_path):
    path, _ = bodies.write(tmp_path, "x = x + x")
    x = X.bfloat16()
    with tracing():
        assert torch.equal(bodies.run(path, x), x + x)
    assert not torch.equal(bodies.run(path, x), x + x)

import pytest
from triton.runtime import interpreter

from snippets import triton_hooks
from snippets.simulator.bounds import BoundsCheck


def test_a_moved_hook_is_named_and_nothing_stays_patched(monkeypatch):
    before = interpreter.GridExecutor.__call__
    monkeypatch.delattr(interpreter.InterpreterBuilder, "create_atomic_cas")
    message = r"has no triton\.runtime\.interpreter\.\w+\.create_atomic_cas"
    with (
        pytest.raises(triton_hooks.HookMovedError, match=message),
        triton_hooks.watch_interpreter(BoundsCheck()),
    ):
        pass
    assert interpreter.GridExecutor.__call__ is before


def test_an_access_by_an_unknown_path_is_not_guessed_at():
    with pytest.raises(triton_hooks.HookMovedError, match=r"update snippets/triton_h"):
        triton_hooks.access_in_progress()

"""The one place that touches Triton's private parts. Tested on Triton 3.6 to 3.9."""

from snippets.triton_hooks.compiler import (
    active_driver,
    compile_only,
    intercept_launches,
    pretend_target,
)
from snippets.triton_hooks.finding import HookMovedError
from snippets.triton_hooks.interpreter import (
    Watcher,
    access_in_progress,
    autotune_untimed,
    mend_interpreter,
    watch_interpreter,
)
from snippets.triton_hooks.launcher import launches_are_watched
from snippets.triton_hooks.twofold import become_twofold

__all__ = [
    "HookMovedError",
    "Watcher",
    "access_in_progress",
    "active_driver",
    "autotune_untimed",
    "become_twofold",
    "compile_only",
    "intercept_launches",
    "launches_are_watched",
    "mend_interpreter",
    "pretend_target",
    "watch_interpreter",
]

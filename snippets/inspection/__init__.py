"""Look inside a kernel with no GPU: trace its accesses, or compile it for a card.

`tracing` records the launches in a `with` block, `bounds_checked` only stops stray
accesses, and `trace_script` traces a file in a process of its own.

This package is only a door. Each of its modules passes on the names of one in
`simulator`, `drawing`, `compiling` or `running`.
"""

import importlib
from typing import TYPE_CHECKING, Any

from snippets.drawing import page as _page
from snippets.simulator.traces import Trace as _Trace

if TYPE_CHECKING:
    from snippets.running.script import trace_script
    from snippets.simulator.bounds import bounds_checked
    from snippets.simulator.findings import OutOfBoundsError
    from snippets.simulator.tracer import tracing

__all__ = ["OutOfBoundsError", "bounds_checked", "trace_script", "tracing"]

# A notebook draws a trace. The simulator knows nothing of drawing, so they meet here.
_Trace._repr_html_ = _page.embedded  # type: ignore[attr-defined]

_MODULES = {
    "OutOfBoundsError": "findings",
    "bounds_checked": "bounds",
    "trace_script": "script",
    "tracing": "tracer",
}


def __getattr__(name: str) -> Any:
    # On first use, because the site is built where torch is not installed.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)

"""Go straight to an operation's node of autograd, when a gradient is wanted.

Most calls check their arguments, hand them to one operator as they are, and return what
it gives. Once that has been seen for a signature, all but the operator can be left out.
"""

import operator
import threading
from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor

from snippets.ops.replaying import tensors_in


class _Thread(threading.local):
    add_node: Callable[..., Any] | None = None


_this_thread = _Thread()


def add_node(apply: Callable[..., Any], *args: Any) -> Any:
    """`apply(*args)`, where `learn` can see it."""
    watched = _this_thread.add_node
    return watched(apply, args) if watched else apply(*args)


def learn(
    function: Callable[..., Any], args: tuple, kwargs: dict[str, Any]
) -> tuple[Any, Callable[..., Any]]:
    """The result of the call, and a shorter way to make it if there is one."""

    def watch(given: list[Any], make: Callable[..., Any]) -> tuple[Any, list[tuple]]:
        """The result, and each node's function, arguments and output."""
        nodes = []

        def note(apply: Callable[..., Any], passed: tuple) -> Any:
            nodes.append((apply, passed, output := make(apply, passed)))
            return output

        outer, _this_thread.add_node = _this_thread.add_node, note
        try:
            named = dict(zip(kwargs, given[len(args) :], strict=True))
            return function(*given[: len(args)], **named), nodes
        finally:
            _this_thread.add_node = outer

    given = [*args, *kwargs.values()]
    result, nodes = watch(given, lambda apply, passed: apply(*passed))
    if len(nodes) != 1 or not _shortcut(given, nodes[0], result):
        return result, function
    # One tensor may have been given twice. Twins, and no launch, tell which went where.
    twins = [x.view_as(x) if isinstance(x, Tensor) else x for x in given]
    again, seen = watch(twins, lambda *_: nodes[0][2])
    return result, (len(seen) == 1 and _shortcut(twins, seen[0], again)) or function


def _position(x: object, among: Sequence[object]) -> int | None:
    return next((at for at, other in enumerate(among) if other is x), None)


def _shortcut(given: list[Any], node: tuple, result: Any) -> Callable[..., Any] | None:
    apply, passed, output = node
    constants = [x for x in passed if not isinstance(x, Tensor)]
    sources = [_position(x, [*given, *constants]) for x in passed]
    parts = [_position(x, tensors_in(output)) for x in tensors_in(result)]
    if None in sources or None in parts:
        return None  # a view or a copy lies between, and autograd must see it
    arrange = operator.itemgetter(*sources)
    pick = None if result is output else operator.itemgetter(*parts)

    def shortcut(*args: Any, **kwargs: Any) -> Any:
        output = apply(*arrange((*args, *kwargs.values(), *constants)))
        return pick(output) if pick else output

    return shortcut

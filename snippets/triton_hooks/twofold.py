"""Compile a launch and interpret it in one process, which Triton does not foresee.

Triton must have been imported with its interpreter off, so that every kernel is a
`JITFunction`. The interpreter then borrows the language for the length of a launch.
"""

import functools
import gc
import operator
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any
from unittest import mock

import triton
import triton.language as tl

from snippets.triton_hooks.compiler import pretend_target
from snippets.triton_hooks.finding import find

_JIT = find("jit", "JITFunction")
_COMPILE_AND_RUN, _REFUSE_CALL = _JIT.run, _JIT.__call__
# Triton looks here before it looks at TRITON_INTERPRET.
_KNOBS = vars(triton.knobs.runtime)


@dataclass(frozen=True)
class Call:
    """`kernel[grid](*args, **kwargs)`, or with `warmup` only a request to compile."""

    kernel: Any
    grid: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    warmup: bool

    @property
    def function(self) -> Callable[..., Any]:
        return self.kernel.fn

    @property
    def is_gluon(self) -> bool:
        return self.kernel.is_gluon()

    @functools.cached_property
    def arguments(self) -> dict[str, Any]:
        """By the names of the kernel's parameters."""
        given = dict(zip(self.kernel.arg_names, self.args, strict=False)) | self.kwargs
        return {p.name: given.get(p.name, p.default) for p in self.kernel.params}

    @functools.cached_property
    def sizes(self) -> tuple[int, ...]:
        """The grid in numbers. As on a card, it may be a list, or hold tensors."""
        grid = self.grid(self.arguments) if callable(self.grid) else self.grid
        return tuple(operator.index(grid[axis]) for axis in range(len(grid)))

    def compile(self, target: Any) -> Any:
        """The binary for a `GPUTarget`. Triton keeps it, so asking again is cheap."""
        with pretend_target(target):
            return _COMPILE_AND_RUN(
                self.kernel, *self.args, grid=self.grid, warmup=True, **self.kwargs
            )

    def interpret(self) -> None:
        """Run it on the interpreter, unless it is a warm-up."""
        if not self.warmup:
            sizes, run = self.sizes, _interpreted(self.function).run
            with _language_on_loan():
                run(*self.args, grid=sizes, warmup=False, **self.kwargs)


@functools.cache
def _interpreted(function: Callable[..., Any]) -> Any:
    return find("interpreter", "InterpretedFunction")(function)


@contextmanager
def _language_on_loan() -> Iterator[None]:
    """The interpreter does not undo what it patches for a function that is called."""
    scope = find("interpreter", "_LangPatchScope")
    undo, set_and_log, seen = scope(), scope.set_attr, set()

    def set_attr(_: Any, owner: Any, name: str, value: Any) -> None:
        if (id(owner), name) in seen:
            setattr(owner, name, value)
        else:
            seen.add((id(owner), name))
            set_and_log(undo, owner, name, value)

    def bind(self: Any, instance: Any, owner: Any = None) -> Any:  # as in x.sum()
        return self if instance is None else functools.partial(self, instance)

    with (
        mock.patch.object(scope, "set_attr", set_attr),
        mock.patch.object(_JIT, "__get__", bind, create=True),
        mock.patch.dict(_KNOBS, interpret=True),
    ):
        try:
            yield
        finally:
            undo.restore()


def is_twofold() -> bool:
    """Whether this process can both compile and interpret."""
    return isinstance(tl.cdiv, _JIT) and _KNOBS.get("interpret") is False


def _run_by(make: Callable[[Call], Any]) -> Callable[..., Any]:
    def run(self: Any, /, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> Any:
        return make(Call(self, grid, args, kwargs, warmup))

    return run


def become_twofold() -> None:
    """From now on kernels can be compiled, and their launches are interpreted."""
    _KNOBS["interpret"] = False  # even if a script sets the variable
    _JIT.run = _run_by(Call.interpret)
    interpret = _JIT.__call__

    def call(*args: Any, **kwargs: Any) -> Any:  # with no grid, so only from a kernel
        return (interpret if _KNOBS["interpret"] else _REFUSE_CALL)(*args, **kwargs)

    _JIT.__call__ = call
    # Choices made with no clock must not be kept, where a GPU's run would find them.
    tuner = find("autotuner", "Autotuner")
    tuner.check_disk_cache = lambda self, key, configs, bench: bench()


def calls_through(make: Callable[[Call], Any]) -> AbstractContextManager[Any]:
    """Have `make` stand in for each launch and warm-up. It returns the binary."""
    return mock.patch.object(_JIT, "run", _run_by(make))


def tuning_through(
    choose: Callable[[list[Any], Callable[[Any], Any]], Any],
) -> AbstractContextManager[Any]:
    """Let `choose(configs, warm_up)` say which configuration an autotuner prefers.

    That one goes to the front, and so wins when all of them tie.
    """
    tuner = find("autotuner", "Autotuner")
    prune = tuner.prune_configs

    def reorder(self: Any, kwargs: dict[str, Any]) -> list[Any]:
        configs = list(prune(self, kwargs))
        if "warmup" not in kwargs:  # the autotuner's own warm-up wants them all
            return configs

        def warm_up(config: Any) -> Any:
            given = kwargs | config.all_kwargs() | {"warmup": True}
            if config.pre_hook:
                config.pre_hook(self.nargs | given)
            return self.fn.run(*self.nargs.values(), **given)

        chosen = choose(configs, warm_up)
        return sorted(configs, key=lambda config: config is not chosen)

    return mock.patch.object(tuner, "prune_configs", reorder)


def forget_tuning() -> None:
    """Have every autotuner choose again."""
    tuner = find("autotuner", "Autotuner")
    for one in gc.get_objects():
        if issubclass(type(one), tuner):
            one.cache.clear()


def tuner_would_skip(error: BaseException | None) -> bool:
    """Whether an autotuner that meets this error goes on to its next configuration."""
    skipped = ("OutOfResources", "CompileTimeAssertionFailure", "PTXASError")
    return any(kind.__name__ in skipped for kind in type(error).__mro__)


def sources_of_refusal(error: BaseException) -> Iterator[tuple[str, int, str]]:
    """The file, line and words of each level of an error in a kernel's source.

    The kernel comes first, and then each function that was called on the way down.
    """
    if not isinstance(error, triton.CompilationError):
        # Before it compiles, Triton reads the source for the names that it uses.
        function = node = None
        for frame, _ in traceback.walk_tb(error.__traceback__):
            if frame.f_code.co_name == "cache_key":
                function, node = frame.f_locals["self"], None
            elif frame.f_code.co_qualname.startswith("DependenciesFinder.visit"):
                node = frame.f_locals["node"]
        if function is not None and node:
            yield *_place(function, node), str(error)
        return
    # The error holds only the text of a function, but it is the very same string.
    known = {id(x.src): x for x in gc.get_objects() if issubclass(type(x), _JIT)}
    cause: Any = error
    while isinstance(cause, triton.CompilationError):
        function = known.get(id(cause.src))
        place = ("", 0) if function is None else _place(function, cause.node)
        yield *place, cause.error_message or ""
        cause = cause.__cause__


def _place(function: Any, node: Any) -> tuple[str, int]:
    decorators = len(function.raw_src) - len(function.src.splitlines())
    line = function.starting_line_number + decorators + getattr(node, "lineno", 1) - 1
    return function.fn.__code__.co_filename, line

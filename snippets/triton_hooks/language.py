"""Have the interpreter run a kernel as the compiler reads it and a card computes it."""

import functools
import importlib
import inspect
import operator
import sys
import types
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial, partialmethod
from typing import Any

import numpy as np
import triton
import triton.language as tl

from snippets.triton_hooks import reductions
from snippets.triton_hooks.arithmetic import Arithmetic, Formats, Handle, numpy_type
from snippets.triton_hooks.finding import find

Function = Callable[..., Any]

_MODULE = importlib.import_module("triton.runtime.interpreter")
_BUILDER = find("interpreter", "interpreter_builder")
_SEMANTIC = find("interpreter", "interpreter_semantic")
_KERNELS = find("interpreter", "InterpretedFunction"), find("jit", "JITFunction")
_FRONT_END = tl.core.__file__, inspect.getfile(type(_SEMANTIC))
# The interpreter patches the parts of the language that a function's globals hold.
_USES_IT_ALL = types.FunctionType((lambda: None).__code__, {"tl": tl, "core": tl.core})


@contextmanager
def like_a_card(
    formats: Formats,
    library: Callable[[str, list[np.ndarray], np.dtype], np.ndarray],
    rewrite: Callable[[Function], Function],
    explain: Callable[[Exception], Exception],
) -> Iterator[None]:
    """For the launches of a `with` block, which may be inside another.

    `library` stands in for libdevice. `rewrite` gives the function that is to run for
    a kernel or a helper, and `explain` the error to raise for one that ended a launch.
    """
    if isinstance(_BUILDER, Arithmetic):
        yield
        return
    Arithmetic.formats, Arithmetic.library = formats, library
    patch_language = _MODULE._patch_lang

    def patch_all_at_the_launch(function: Function) -> Any:
        is_launch = sys._getframe(1).f_code.co_qualname == "GridExecutor.__call__"
        if not is_launch:
            return None
        scope = patch_language(_USES_IT_ALL)
        scope.set_attr(tl.tensor, "__bool__", _truth)
        scope.set_attr(tl.condition, "__bool__", lambda self: bool(self.condition))
        scope.set_attr(tl.tensor, "T", property(lambda x: tl.permute(x, 1, 0)))
        for name, show in (("__str__", str), ("__repr__", repr)):
            scope.set_attr(tl.tensor, name, partialmethod(_shown, show))
        for name in _OPERATORS:
            scope.set_attr(tl.constexpr, name, _yielding(name))
        return scope

    def run(self: Any, /, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> None:
        if warmup:
            return
        function = rewrite(self.fn)
        signature = inspect.signature(function)
        kwargs = {k: v for k, v in kwargs.items() if k in signature.parameters}
        given = signature.bind(*args, **kwargs)
        given.apply_defaults()
        sizes = grid(given.arguments) if callable(grid) else grid
        sizes = tuple(operator.index(sizes[axis]) for axis in range(len(sizes)))
        launch = _Launch(function, self.arg_names, sizes, self.pre_run_hooks)
        try:
            launch(*given.args, **given.kwargs)
        except Exception as error:
            if (better := explain(error)) is error:
                raise
            raise better from None

    changes: list[tuple[Any, str, Any]] = [
        (_BUILDER, "__class__", Arithmetic),
        (_MODULE, "_patch_lang", patch_all_at_the_launch),
        (_KERNELS[0], "rewrite", lambda self: rewrite(self.fn)),
        (_KERNELS[0], "run", run),
    ]
    for name, ours in (("ReduceOps", reductions.reduce), ("ScanOps", reductions.scan)):
        theirs = find("interpreter", f"{name}.apply_impl")
        method = partialmethod(lambda x, f, *a: f(x, *a), partial(ours, theirs))
        changes.append((getattr(_MODULE, name), "apply_impl", method))
    with ExitStack() as stack:
        for owner, name, value in changes:
            stack.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)
        stack.enter_context(np.errstate(all="ignore"))  # a card overflows in silence
        yield


class _Launch(find("interpreter", "GridExecutor")):  # type: ignore[misc]
    """The interpreter leaves a float as Python's, and ignores a type annotation."""

    def _init_args_hst(self, args: Any, kwargs: Any) -> Any:
        args, kwargs = super()._init_args_hst(args, kwargs)
        named = zip(self.arg_names, args, strict=False)
        return (
            [self._typed(name, value) for name, value in named],
            {name: self._typed(name, value) for name, value in kwargs.items()},
        )

    def _typed(self, name: str, value: Any) -> Any:
        if name in self.constexprs:
            return value
        if isinstance(value, tuple):
            parts = [self._typed("", part) for part in value]
            return getattr(value, "_make", tuple)(parts)
        annotated = find("jit", "_normalize_ty")(self.fn.__annotations__.get(name, ""))
        if isinstance(value, int | float) and annotated in _SCALAR_TYPES:
            return scalar(value, tl.str_to_ty(annotated, None))
        if isinstance(value, bool | float):
            return scalar(value, tl.int1 if isinstance(value, bool) else tl.float32)
        return value


_SCALAR_TYPES = {"bf16", *(f"{x}{n}" for x in ("i", "u", "fp") for n in (16, 32, 64))}


def _truth(self: Any) -> bool:
    """The interpreter calls any block true, and so takes a wrong turn."""
    if sys._getframe(1).f_code.co_filename in _FRONT_END:
        return True  # `if other:` there asks whether it was given, not whether it is 0
    if self.handle.data.size == 1:
        return bool(_BUILDER.values_of(self.handle))
    raise TypeError(
        "a block has no single truth value. In place of `if`, use mask= or tl.where"
    )


_WORDS = "add sub mul truediv floordiv mod lshift rshift and or xor lt le gt ge eq ne"
_OPERATORS = {f"__{x}__": getattr(tl.constexpr, f"__{x}__") for x in _WORDS.split()}


@functools.cache
def _yielding(name: str) -> Function:
    """A constant on the left of a tensor would wrap the result as a constant."""

    def operate(self: Any, other: Any) -> Any:
        if isinstance(other, tl.tensor):
            return getattr(operator, name)(self.value, other)
        return _OPERATORS[name](self, other)

    return operate


def _shown(self: Any, show: Callable[[object], str]) -> str:
    is_pointer = self.dtype.is_ptr()
    return show(self.handle.data if is_pointer else _BUILDER.values_of(self.handle))


def scalar(number: float, dtype: Any) -> Any:
    """A value of the running kernel."""
    if dtype.is_floating():
        return tl.tensor(_BUILDER.rounded(np.array([number]), dtype), dtype)
    data = np.array([number]).astype(numpy_type(dtype))
    return tl.tensor(Handle(data, dtype), dtype)


def as_tensor(value: Any) -> Any:
    """A number as a value of the running kernel. Anything else stays as it is."""
    return _SEMANTIC.to_tensor(value, False)


def counter_type(*bounds: Any) -> Any:
    """The type of a loop's variable."""
    dtypes = (as_tensor(bound).dtype for bound in bounds)
    return functools.reduce(_SEMANTIC.integer_promote_impl, dtypes)


def callable_here(function: Any) -> Any:
    """What to call for `function`, which a kernel may have imported by its name."""
    if type(function) is not types.FunctionType:
        return function
    if function.__module__.endswith(".libdevice"):
        nvidias = importlib.import_module("triton.language.extra.cuda.libdevice")
        function = getattr(nvidias, function.__name__, function)
    if tl.core.is_builtin(function):
        patched = vars(tl.core).get(function.__name__)
        if patched and function.__module__ == tl.core.__name__:
            return patched
        return partial(function, _semantic=_SEMANTIC)
    return function


def any_global_is_allowed() -> bool:
    return bool(triton.knobs.compilation.allow_non_constexpr_globals)

"""The one definition of an operation, and of the operators under it.

An *operation* is a public function: it checks its arguments and calls operators. An
*operator* launches kernels, and is registered as `torch.ops.triton_measured.NAME`.
Both go through PyTorch's dispatcher only when something there needs to see the call.
"""

import functools
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, NoReturn, TypeVar, cast

import torch
from torch import Tensor, is_autocast_enabled
from torch.compiler import is_dynamo_compiling
from torch.overrides import has_torch_function

from snippets import torch_hooks
from snippets.ops import checks, keeping, recording, shortcuts
from snippets.ops.launching import on_own_device
from snippets.torch_hooks import any_requires_grad, calls_are_watched
from snippets.triton_hooks.launcher import launches_are_watched

Function = TypeVar("Function", bound=Callable[..., Any])
Saved = tuple[Sequence[Tensor | None], Sequence[object]]
Save = Callable[..., Saved]
Backward = Callable[..., tuple[Tensor | None, ...]]

NAMESPACE = "triton_measured"
_LIBRARY = torch.library.Library(NAMESPACE, "FRAGMENT")
_OPERATORS = getattr(torch.ops, NAMESPACE)

torch_hooks.shorten_inductor_log()


def operation(autocast: bool = False) -> Callable[[Function], Function]:
    """Make a public function cheap to call again, its checks included.

    With `autocast`, its tensors take the dtype of `torch.autocast`, as a matmul's do.
    """

    def decorate(function: Function) -> Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            if autocast and (is_autocast_enabled("cuda") or is_autocast_enabled("cpu")):
                args = tuple([_lowered(x) for x in args])
                kwargs = {name: _lowered(x) for name, x in kwargs.items()}
            if is_dynamo_compiling() or launches_are_watched():
                return function(*args, **kwargs)
            if not calls_are_watched():
                kept = keeping.find(function, args, kwargs, shortcuts.learn)
                return (kept.run if kept else function)(*args, **kwargs)
            if torch_hooks.has_default_device():
                with torch_hooks.without_default_device():
                    return call(*args, **kwargs)
            return function(*args, **kwargs)

        # torch.compile files what it has compiled by the code, and allows each only 8.
        call.__code__ = call.__code__.replace(co_name=function.__name__)
        return cast(Function, functools.wraps(function)(call))

    return decorate


def _lowered(x: object) -> object:
    if isinstance(x, Tensor) and x.dtype in checks.FLOATS and checks.is_autocast(x):
        return x.to(torch.get_autocast_dtype(x.device.type))
    return x


def operator(
    name: str,
    launch: Function,
    fake: Callable[..., Any],
    save: Save | None = None,
    backward: Backward | None = None,
    differentiable: int = 1,
    changes_first: bool = False,
) -> Function:
    """Register `launch`, whose annotations give the signature. Call it by position.

    - `launch` runs on the device of its first argument. What it does may depend on
      shapes, strides, dtypes, alignment, plain arguments and `torch_hooks.settings`,
      and on nothing else, since it runs only twice for each set of those.
    - `fake` takes the same arguments, and gives empty results of the same layout.
    - `save(output, *arguments)` gives the tensors and the plain values that the
      backward pass needs.
    - `backward(*grads, *tensors, *values)` gives the gradients of the first arguments,
      from those of the first `differentiable` results, not all of which are None. It
      is replayed as `launch` is. Without one, a gradient is refused.
    - `changes_first` says that the first argument is written to.
    """
    launch_here = _changing_first(launch) if changes_first else launch
    launch_here = on_own_device(launch_here)

    @functools.wraps(launch)
    def as_written(*args: Any) -> Any:
        with torch_hooks.below_views():
            return launch_here(*args)

    def on_device(*args: Any) -> Any:
        kept = None if launches_are_watched() else keeping.find(as_written, args, {})
        return (kept.run if kept else as_written)(*args)

    def without_autograd(*args: Any) -> Any:
        if kept := _kept_if_unwatched(as_written, args):
            return kept.run(*args)
        with torch_hooks.below_autograd():
            return registered(*args)

    node = _node(name, save, backward, differentiable)
    apply = torch_hooks.direct_apply(node)
    any_way = SimpleNamespace(run=without_autograd)

    def with_autograd(*args: Any) -> Any:
        if torch.is_grad_enabled() and any_requires_grad(*args):
            return node.apply(*args, any_way)
        return without_autograd(*args)

    def marking(*args: Any) -> Any:
        recording.mark_changed(args[0])  # a subclass may hand `launch` another tensor
        with torch_hooks.below_views():
            return registered(*args)

    def call(*args: Any) -> Any:
        if is_dynamo_compiling():
            return registered(*args)
        if calls_are_watched() or has_torch_function(args):
            return (as_written if recording.is_under_way() else registered)(*args)
        wants_gradient = torch.is_grad_enabled() and any_requires_grad(*args)
        if not wants_gradient or torch.is_inference_mode_enabled():
            return without_autograd(*args)
        # The node itself is below autograd, so what it runs can be a replay.
        kept = _kept_if_unwatched(as_written, args, recording.record)
        return shortcuts.add_node(apply, *args, kept or any_way)

    changed = launch.__code__.co_varnames[:1] if changes_first else ()
    schema = torch.library.infer_schema(launch, mutates_args=changed)
    if not hasattr(_OPERATORS, name):  # which it has if a notebook reloads the module
        _LIBRARY.define(name + schema, tags=[torch.Tag.pt2_compliant_tag])
    kernels = {"CompositeExplicitAutograd": on_device, "Autograd": with_autograd}
    if changes_first:
        kernels["ADInplaceOrView"] = marking
    for key, kernel in kernels.items():
        torch_hooks.hide_from_compiler(kernel)
        _LIBRARY.impl(name, kernel, key, allow_override=True)
    torch.library.register_fake(
        f"{NAMESPACE}::{name}", fake, lib=_LIBRARY, allow_override=True
    )
    registered = getattr(_OPERATORS, name).default
    return cast(Function, call)


def _changing_first(launch: Callable[..., None]) -> Callable[..., None]:
    def change(x: Tensor, *args: Any) -> None:
        launch(x, *args)
        recording.mark_changed(x)

    return change


def _kept_if_unwatched(
    function: Callable[..., Any],
    args: tuple[Any, ...],
    with_gradient: keeping.Learn | None = None,
) -> keeping.Kept | None:
    if calls_are_watched() or launches_are_watched():
        return None
    return keeping.find(function, args, {}, with_gradient)


def _node(
    name: str, save: Save | None, backward: Backward | None, differentiable: int
) -> type[torch.autograd.Function]:
    """The operator in autograd's graph. A last argument has the `run` that does it."""

    def forward(ctx: Any, *args: Any) -> Any:
        args, way = args[:-1], args[-1]
        output = way.run(*args)
        ctx.set_materialize_grads(False)  # or unused results would get tensors of zeros
        if type(output) in (tuple, list):
            output = tuple(output)  # autograd would not look inside a list
            if backward:
                ctx.mark_non_differentiable(*output[differentiable:])
        if save:
            tensors, ctx.values = save(output, *args)
            ctx.save_for_backward(*tensors)
        return output

    def differentiate(ctx: Any, *grads: Tensor | None) -> tuple[Tensor | None, ...]:
        args, none = grads[:differentiable], (None,) * len(ctx.needs_input_grad)
        if (run := backward) is None:
            _refuse(name)
        if args[0] is None and all(x is None for x in args):
            return none
        if save:
            args = (*args, *ctx.saved_tensors, *ctx.values)
            if not is_dynamo_compiling() and (kept := _kept_if_unwatched(run, args)):
                run = kept.run
        found = run(*args)
        return found + none[len(found) :]

    methods = {
        "forward": staticmethod(forward),
        "backward": staticmethod(differentiate),
    }
    return type(name.title().replace("_", ""), (torch.autograd.Function,), methods)


def _refuse(name: str) -> NoReturn:
    first = name.removesuffix("_backward").removesuffix("_gradient")
    lacks = "gradient" if first == name else "second derivative"
    raise NotImplementedError(
        f"{NAMESPACE}::{first} has no {lacks}: use PyTorch's own function for that"
    )

"""The one definition of an operation, and of the operators under it.

An *operation* is a public function: it checks its arguments and calls operators. An
*operator* launches kernels, and is registered as `torch.ops.triton_measured.NAME`.
Both go through PyTorch's dispatcher only when something there needs to see the call.
"""

import functools
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, cast

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling
from torch.overrides import has_torch_function

from snippets import torch_hooks
from snippets.ops import checks, keeping, recording
from snippets.ops.launching import on_own_device, widening
from snippets.torch_hooks import any_requires_grad, calls_are_watched
from snippets.triton_hooks.launcher import launches_are_watched

Function = TypeVar("Function", bound=Callable[..., Any])

NAMESPACE = "triton_measured"
_LIBRARY = torch.library.Library(NAMESPACE, "FRAGMENT")

torch_hooks.shorten_inductor_log()


def operation(autocast: bool = False) -> Callable[[Function], Function]:
    """Make a public function cheap to call again, its checks included.

    With `autocast`, its tensors take the dtype of `torch.autocast`, as a matmul's do.
    """

    def decorate(function: Function) -> Function:
        as_written = _under_autocast(function) if autocast else function

        def call(*args: Any, **kwargs: Any) -> Any:
            if is_dynamo_compiling() or launches_are_watched():
                return as_written(*args, **kwargs)
            if not calls_are_watched():
                run = keeping.find(as_written, args, kwargs) or as_written
                return run(*args, **kwargs)
            if torch_hooks.has_default_device():
                with torch_hooks.without_default_device():
                    return call(*args, **kwargs)
            return as_written(*args, **kwargs)

        # torch.compile files what it has compiled by the code, and allows each only 8.
        call.__code__ = call.__code__.replace(co_name=function.__name__)
        return cast(Function, functools.wraps(function)(call))

    return decorate


def _under_autocast(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        named = {name: _lowered(x) for name, x in kwargs.items()}
        return function(*[_lowered(x) for x in args], **named)

    return call


def _lowered(x: object) -> object:
    if isinstance(x, Tensor) and x.dtype in checks.FLOATS and checks.is_autocast(x):
        return x.to(torch.get_autocast_dtype(x.device.type))
    return x


def operator(
    name: str,
    launch: Function,
    fake: Callable[..., Any],
    save: Callable[[Any, tuple[Any, ...], Any], None] | None = None,
    backward: Callable[..., tuple[Tensor | None, ...]] | None = None,
    differentiable: int = 1,
    changes_first: bool = False,
) -> Function:
    """Register `launch`, whose annotations give the signature. Call it by position.

    - `launch` runs on the device of its first argument. What it does may depend on
      shapes, strides, dtypes, alignment, plain arguments and `torch_hooks.settings`,
      and on nothing else, since it runs only twice for each set of those.
    - `fake` takes the same arguments, and gives empty results of the same layout.
    - `save(ctx, inputs, output)` keeps what the backward pass needs.
    - `backward(ctx, *grads)` gets the gradients of the first `differentiable` results,
      at least one of which is not None, and gives those of the first arguments. With
      none, a gradient is refused.
    - `changes_first` says that the first argument is written to.
    """
    launch_here = _changing_first(launch) if changes_first else widening(launch, fake)
    launch_here = on_own_device(launch_here)

    @functools.wraps(launch)
    def as_written(*args: Any) -> Any:
        with torch_hooks.below_views():
            return launch_here(*args)

    def on_device(*args: Any) -> Any:
        kept = None if launches_are_watched() else keeping.find(as_written, args, {})
        return (kept or as_written)(*args)

    def without_autograd(*args: Any) -> Any:
        is_watched = calls_are_watched() or launches_are_watched()
        if not is_watched and (kept := keeping.find(as_written, args, {})):
            return kept(*args)
        with torch_hooks.below_autograd():
            return registered(*args)

    function = _autograd_function(
        name, without_autograd, save, backward, differentiable
    )
    apply = torch_hooks.direct_apply(function)

    def with_autograd(*args: Any) -> Any:
        if torch.is_grad_enabled() and any_requires_grad(*args):
            return function.apply(*args)
        return without_autograd(*args)

    def call(*args: Any) -> Any:
        if is_dynamo_compiling():
            return registered(*args)
        if calls_are_watched() or has_torch_function(args):
            return (as_written if recording.is_under_way() else registered)(*args)
        if torch.is_grad_enabled() and any_requires_grad(*args):
            return apply(*args)
        return without_autograd(*args)

    changed = launch.__code__.co_varnames[:1] if changes_first else ()
    schema = torch.library.infer_schema(launch, mutates_args=changed)
    _LIBRARY.define(name + schema, tags=[torch.Tag.pt2_compliant_tag])
    _LIBRARY.impl(name, on_device, "CompositeExplicitAutograd")
    _LIBRARY.impl(name, with_autograd, "Autograd")
    torch.library.register_fake(f"{NAMESPACE}::{name}", fake, lib=_LIBRARY)
    registered = getattr(getattr(torch.ops, NAMESPACE), name).default
    return cast(Function, call)


def _changing_first(launch: Callable[..., None]) -> Callable[..., None]:
    def change(x: Tensor, *args: Any) -> None:
        launch(x, *args)
        recording.mark_changed(x)

    return change


def _autograd_function(
    name: str,
    run: Callable[..., Any],
    save: Callable[..., None] | None,
    backward: Callable[..., tuple[Tensor | None, ...]] | None,
    differentiable: int,
) -> type[torch.autograd.Function]:
    def forward(ctx: Any, *args: Any) -> Any:
        output = run(*args)
        ctx.set_materialize_grads(False)  # or unused results would get tensors of zeros
        if isinstance(output, tuple | list):
            output = tuple(output)  # autograd would not look inside a list
            if backward:
                ctx.mark_non_differentiable(*output[differentiable:])
        if save:
            save(ctx, args, output)
        return output

    def differentiate(ctx: Any, *grads: Tensor | None) -> tuple[Tensor | None, ...]:
        grads, none = grads[:differentiable], (None,) * len(ctx.needs_input_grad)
        if backward is None:
            _refuse(name)
        found = backward(ctx, *grads) if any(x is not None for x in grads) else ()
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

"""Which tensors are on the pretended card, though all of them are in the CPU's memory.

A place belongs to a storage, and passes from the inputs of a call to its results. One
that cannot be followed, such as a gradient's, counts as the card.
"""

import enum
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from types import FrameType
from typing import Any
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode

from snippets import torch_hooks
from snippets.running import precision
from snippets.torch_hooks import tensors_in

CUDA = torch.device("cuda", 0)
_MOVES = (torch.Tensor.to, torch.Tensor.cuda, torch.Tensor.cpu, torch.Tensor.type_as)
# The default device while that is to be the card: the CPU, in a spelling of our own.
DISGUISED = torch.device("cpu", 0)
# Functions that only pass a call on. The second is the simulator's `torch.empty`.
_GO_BETWEENS = ("__torch_function__", "allocate_and_mark")


class Place(enum.Enum):
    CARD = enum.auto()
    HOST = enum.auto()
    PINNED = enum.auto()  # the host's too, but a kernel can reach it


def is_cuda(device: Any) -> bool:
    if isinstance(device, str | torch.device):
        return str(device).startswith("cuda") or device == DISGUISED
    return type(device) is int


class Placement(TorchFunctionMode):
    """Turns "cuda" into "cpu" on the way in, and back again on the way out.

    Only code in the files that are `fooled` hears of a card. Unless `strict`, no tensor
    is ever said to be on the host.
    """

    def __init__(self, fooled: Callable[[str], bool], strict: bool) -> None:
        super().__init__()
        self.fooled, self.strict = fooled, strict
        self.asked_for_cuda = False
        self._card_was_default = False
        self._places: Any = weakref.WeakKeyDictionary()

    def claimed(self) -> torch.device:
        self.asked_for_cuda = True
        return CUDA

    def place(self, tensor: torch.Tensor) -> Place | None:
        storage = _storage(tensor)
        return None if storage is None else self._places.get(storage)

    def on_host(self, tensor: torch.Tensor) -> bool:
        """A script that never asks for a card is meant for the interpreter."""
        return self.asked_for_cuda and self.place(tensor) in (Place.HOST, Place.PINNED)

    def is_called_by_reader(self, frame: FrameType | None) -> bool:
        while frame and frame.f_code.co_name in _GO_BETWEENS:
            frame = frame.f_back
        return frame is not None and self.fooled(frame.f_code.co_filename)

    def resumed(self) -> AbstractContextManager[Any]:
        """PyTorch leaves a mode for the length of a call, even one that calls back."""
        return nullcontext() if torch_hooks.is_in_function_mode(self) else self

    @contextmanager
    def pretending(self) -> Iterator[None]:
        def default(device: Any) -> Any:
            if not is_cuda(device):
                return device
            self._card_was_default = self.asked_for_cuda = True
            return DISGUISED

        from_numpy = torch.from_numpy
        answers: dict[str, Any] = {
            "is_cuda": property(self._asking("is_cuda", True)),
            "is_cpu": property(self._asking("is_cpu", False)),
            "device": property(self._asking("device", CUDA)),
            "get_device": self._asking("get_device", 0),
            "pin_memory": lambda x, *_: self._put(x.clone(), Place.PINNED),
            "is_pinned": lambda x, *_: self.place(x) is Place.PINNED,
            "record_stream": lambda x, stream: None,
        }
        with ExitStack() as stack:
            enter = stack.enter_context
            enter(mock.patch.multiple(torch.Tensor, **answers))
            enter(
                mock.patch(
                    "torch.from_numpy", lambda x: self._put(from_numpy(x), Place.HOST)
                )
            )
            enter(torch_hooks.default_devices_through(default))
            enter(torch_hooks.around_backward(self.resumed))
            enter(self)
            yield

    def _asking(self, name: str, on_card: Any) -> Callable[[torch.Tensor], Any]:
        real, is_cpu = (getattr(torch.Tensor, one) for one in (name, "is_cpu"))

        def ask(tensor: torch.Tensor) -> Any:
            with torch_hooks.without_function_modes():
                in_memory = is_cpu.__get__(tensor)
            if (
                in_memory
                and (self.asked_for_cuda or name == "is_cuda")
                and self.is_called_by_reader(sys._getframe(1))
                and not self.on_host(tensor)
            ):
                return on_card
            with torch_hooks.without_function_modes():
                return real(tensor) if callable(real) else real.__get__(tensor)

        return ask

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        if getattr(function, "__name__", "") in ("device", "_parse_to"):
            return function(*args, **kwargs)
        by_reader = self.is_called_by_reader(sys._getframe(1))
        if function in _MOVES:
            return self._move(function, args[0], args[1:], kwargs, by_reader)
        inputs = tensors_in([args, kwargs])
        if (device := kwargs.get("device")) is not None:
            place = self._place_named(device, by_reader)
            kwargs["device"] = "cpu" if place is Place.CARD else device
            if function in (torch.as_tensor, torch.asarray) and place is Place.CARD:
                return self._moved(function(*args, **kwargs), place, bool(inputs))
        else:
            place = self._place_after(inputs)
        if kwargs.get("pin_memory"):
            kwargs["pin_memory"], place = False, Place.PINNED
        result = precision.call(function, args, kwargs, inputs)
        if place:
            for tensor in tensors_in(result):
                storage = _storage(tensor)
                if not any(storage is _storage(given) for given in inputs):
                    self._put(tensor, place)
        return result

    def _place_named(self, device: Any, by_reader: bool) -> Place | None:
        if is_cuda(device):
            self.claimed()
            return Place.CARD
        # A library that says "cpu" may have it from a tensor that is on the card.
        return Place.HOST if by_reader and str(device).startswith("cpu") else None

    def _place_after(self, inputs: list[torch.Tensor]) -> Place | None:
        places = {self.place(tensor) for tensor in inputs}
        if Place.CARD in places:
            return Place.CARD
        unsure = None in places or (not inputs and self._card_was_default)
        return None if unsure else Place.HOST

    def _move(
        self, function: Any, x: torch.Tensor, args: Any, kwargs: Any, by_reader: bool
    ) -> torch.Tensor:
        to = kwargs.get("device", args[0] if args else None)
        if function in (torch.Tensor.cuda, torch.Tensor.cpu):
            to, function, args, kwargs = function.__name__, torch.Tensor.to, ["cpu"], {}
        if isinstance(to, torch.Tensor):
            place = self.place(to)
        elif isinstance(to, str | torch.device | int):
            place = self._place_named(to, by_reader)
        else:
            place = self._place_after([x])
            result = function(x, *args, **kwargs)
            return result if result is x else self._put(result, place)
        if is_cuda(to) and "device" in kwargs:
            kwargs["device"] = "cpu"
        elif is_cuda(to):
            args = ["cpu", *args[1:]]
        result = function(x, *args, **kwargs)
        return self._moved(result, place) if result is x else self._put(result, place)

    def _moved(
        self, x: torch.Tensor, place: Place | None, known: bool = True
    ) -> torch.Tensor:
        """A move between host and card makes a copy, as it would with a real one."""
        if place is None:  # it may have gone to the card, so it is no longer sure
            return self._put(x, None) if self.place(x) is Place.HOST else x
        if place is Place.CARD:
            return self._put(x.clone() if self.on_host(x) or not known else x, place)
        leaves_card = self.strict and self.asked_for_cuda and not self.on_host(x)
        return self._put(x.clone(), Place.HOST) if leaves_card else x

    def _put(self, tensor: torch.Tensor, place: Place | None) -> torch.Tensor:
        if (storage := _storage(tensor)) is not None:
            self._places[storage] = place if self.strict else None
        return tensor


def _storage(tensor: torch.Tensor) -> Any:
    with torch_hooks.without_function_modes():
        try:
            return tensor.untyped_storage()
        except (NotImplementedError, RuntimeError):  # sparse, or inside `vmap`
            return None

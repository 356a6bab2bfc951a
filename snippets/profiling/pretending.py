"""Profile with no GPU: compile every launch, and simulate those that are quick."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import numpy as np
import torch
import triton.testing

from snippets import runtime, triton_hooks
from snippets.compiling.cards import Card
from snippets.compiling.checking import compiling_too
from snippets.compiling.compiler import TARGETS
from snippets.kernels import device
from snippets.paths import PACKAGE, is_readers
from snippets.running import failures
from snippets.running.stand_in import gpu_stand_in
from snippets.simulator import bounds
from snippets.simulator.launches import Program
from snippets.torch_hooks import tensors_in
from snippets.triton_hooks.twofold import Call

# Seconds of CPU: for one launch, for all of them, and before a pace is believed.
FOR_ONE, FOR_ALL, SETTLED = 5.0, 20.0, 0.3


class _TooLong(BaseException):
    """Not an `Exception`, which the interpreter would take for the kernel's own."""


class Simulation(bounds.BoundsCheck):
    """Runs launches until one cannot be run or would take long, and then no more."""

    def __init__(self, note: Callable[[str], None]) -> None:
        super().__init__()
        self.note, self.given_up = note, False
        self._left, self._began, self._done = FOR_ALL, 0.0, 0

    def run(self, call: Call, binary: Any) -> None:
        if self.given_up or any(x.is_meta for x in tensors_in(call.arguments)):
            return
        self._began, self._done = time.process_time(), -1
        try:
            with np.errstate(all="ignore"):
                failures.interpret(call, binary)
        except _TooLong:
            self._give_up(f"{call.function.__name__} would take long on the CPU")
        except failures.NotSimulatedError as error:
            self._give_up(str(error))
        self._left -= time.process_time() - self._began

    def _give_up(self, why: str) -> None:
        self.given_up = True
        self.note(
            f"{why}. From there on launches were compiled but not run, so results "
            "meant nothing, and the script's assertions were passed over."
        )

    def program(self, program: Program) -> None:
        super().program(program)
        self._done += 1

    def access(self, *args: Any) -> Any:
        spent = expected = time.process_time() - self._began
        if spent > SETTLED:
            expected *= math.prod(self.current.grid) / (self._done + 1)
        if expected > min(FOR_ONE, self._left):
            raise _TooLong
        return super().access(*args)

    def unless_given_up(self, check: Callable[..., None]) -> Callable[..., None]:
        return lambda *args, **kwargs: None if self.given_up else check(*args, **kwargs)


@contextmanager
def pretending(
    card: Card, note: Callable[[str], None], on_launch: Callable[[Call, Any], None]
) -> Iterator[Simulation]:
    """`on_launch` gets each launch and its binary. Import `ops` only inside this.

    `ops` then believes in the card as the script does, and chooses that card's tiles.
    """
    triton_hooks.mend_interpreter()
    triton_hooks.become_twofold()
    simulation = Simulation(note)

    def launch(call: Call, binary: Any) -> None:
        on_launch(call, binary)
        simulation.run(call, binary)

    def fooled(file: str) -> bool:
        return is_readers(file) or file.startswith(f"{PACKAGE}/ops/")

    def on_choice(kernel: str) -> None:
        note(f"{kernel} is autotuned: this is its first configuration that fits.")

    most_warps = 1024 // TARGETS[card.target].warp_size
    with ExitStack() as stack:
        enter = stack.enter_context
        enter(
            mock.patch.multiple(
                device, H100_SM_COUNT=card.sm_count, MOST_WARPS=most_warps
            )
        )
        for module in (torch.testing, triton.testing):
            check = simulation.unless_given_up(module.assert_close)
            enter(mock.patch.object(module, "assert_close", check))
        with mock.patch.object(runtime, "INTERPRETED", True):
            enter(bounds.watching(simulation))
        enter(triton_hooks.autotune_untimed(on_choice))
        enter(gpu_stand_in(note, card, fooled=fooled))
        enter(compiling_too([card.target], failures.raise_as_the_card_would, launch))
        yield simulation

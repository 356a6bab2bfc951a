"""Make Triton's interpreter give the values that a card gives.

Inside `as_on_a_card()`:

- bfloat16 and fp8 have their arithmetic, casts round as a card's do, and a float32
  `tl.dot` is TF32 unless it asks otherwise.
- libdevice's mathematical functions work.
- A float argument and a loop's variable are values of the kernel, with a type.
- What the compiler refuses most often raises `StoppedError`: see `rules`.

A card may differ in the last places: it sums in another order, fuses a multiplication
with an addition, and has quicker forms of `exp` and its like.
"""

import re
import traceback
from contextlib import AbstractContextManager

from snippets.errors import UserError
from snippets.simulator import findings, formats, libdevice
from snippets.simulator.rewriting import rewritten
from snippets.triton_hooks import language


def as_on_a_card() -> AbstractContextManager[None]:
    """For the interpreter's launches in a `with` block. It checks no access."""
    return language.like_a_card(formats, libdevice.call, rewritten, explained)


def explained(error: Exception) -> Exception:
    """The interpreter wraps an error once for each kernel function that it leaves."""
    cause: BaseException = error
    while type(cause).__name__ == "InterpreterError" and cause.__cause__:
        cause = cause.__cause__
    if isinstance(cause, UnboundLocalError):
        name = re.findall(r"'(\w+)'", str(cause))[0]
        place = traceback.extract_tb(cause.__traceback__)[-1]
        message = (
            f"{name} is not defined here. A name that is first set inside a loop, or "
            "in one branch, ends with it: give it a value before"
        )
        return findings.refused(message, place.name, place.filename, place.lineno or 0)
    return cause if isinstance(cause, UserError) else error

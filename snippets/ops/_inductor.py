"""Keep `torch.compile` from stalling on a long chain of custom operators.

When Inductor first meets an operator, torch 2.11 describes its arguments for a log,
with everything that they were computed from, even if the log is off. Each value that
is used twice doubles that text. Torch 2.16 makes the description only on demand.
"""

import torch


def shorten_log_message() -> None:
    """Name the operator alone. Nothing that is compiled changes."""
    if torch.__version__ < "2.16":
        from torch._inductor.exc import OperatorIssue

        short = staticmethod(lambda target, *_: f"  target: {target}")
        OperatorIssue.operator_str = short  # type: ignore[assignment]

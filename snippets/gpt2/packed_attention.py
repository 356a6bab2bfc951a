"""Causal attention on q, k and v in one tensor, whose gradient is one tensor too."""

from snippets.ops._packed_attention import (
    launch,
    launch_backward,
    packed_attention,
    split,
)

__all__ = ["launch", "launch_backward", "packed_attention", "split"]

"""Spare Triton's interpreter two kinds of work that change none of its results."""

import functools
import inspect

from triton.language.core import is_builtin
from triton.language.semantic import TritonSemantic
from triton.runtime import interpreter


@functools.cache
def _builtin_names(namespace):
    return [name for name, _ in inspect.getmembers(namespace, is_builtin)]


def _patch_builtin(namespace, builder, scope):
    """Triton searches the whole language for these at every call of a helper."""
    for name in _builtin_names(namespace):
        if is_builtin(member := getattr(namespace, name)):
            interpreter._patch_attr(namespace, name, member, builder, scope)


def install():
    """Call this before the first launch."""
    interpreter._patch_builtin = _patch_builtin
    check_overflow = TritonSemantic.binary_op_sanitize_overflow_impl

    def only_if_debugging(self, *args):
        # Otherwise Triton does each integer operation twice, and drops the comparison.
        if self.builder.options.debug:
            check_overflow(self, *args)

    TritonSemantic.binary_op_sanitize_overflow_impl = only_if_debugging

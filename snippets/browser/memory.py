"""The memory of tensors, at made-up addresses, so that no access can leave it."""

import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from snippets.errors import UserError

MOST_BYTES = 2**27
ALIGNMENT = 512  # as on a card


class Storage:
    """The bytes that a tensor shares with its views."""

    _next_address = 2**32

    def __init__(self, data: np.ndarray) -> None:
        self.data = data
        self.device: Any = None
        self.version = 0  # the number of changes in place
        self._address = 0

    @classmethod
    def of_size(cls, n_bytes: int) -> "Storage":
        check_size(n_bytes)
        return cls(np.zeros(n_bytes, np.uint8))

    def nbytes(self) -> int:
        return self.data.size

    size = __len__ = nbytes

    def data_ptr(self) -> int:
        if not self._address:
            self._address = Storage._next_address
            Storage._next_address += (self.data.size // ALIGNMENT + 2) * ALIGNMENT
            _addressed[self._address] = self
        return self._address

    def cpu(self) -> "Storage":
        """For the interpreter, which then need copy nothing."""
        return self

    def copy_(self, other: "Storage") -> None:
        if other is not self:
            self.data[...] = other.data


_addressed = weakref.WeakValueDictionary[int, Storage]()


def check_size(n_bytes: int) -> None:
    if n_bytes > MOST_BYTES:
        raise MemoryError(
            f"this tensor would take {n_bytes / 2**20:,.0f} MiB, and the page allows "
            f"{MOST_BYTES // 2**20} MiB for each: try a smaller input"
        )


def resolve(
    addresses: np.ndarray, dtype: np.dtype
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each storage: which of the addresses are in it, its elements, and theirs."""
    left = np.ones(addresses.shape, bool)
    while left.any():
        first = int(addresses[left.argmax()])
        live = dict(_addressed)
        start = max((one for one in live if one <= first), default=0)
        n_bytes = live[start].nbytes() if start else 0
        n_bytes -= n_bytes % dtype.itemsize
        if not start <= first < start + n_bytes:
            raise UserError(f"the kernel reached address {first:#x}, in no tensor")
        lanes = left & (addresses >= start) & (addresses < start + n_bytes)
        places, astray = np.divmod(addresses[lanes] - start, dtype.itemsize)
        if astray.any():
            raise UserError(f"an address is not a multiple of {dtype.itemsize} bytes")
        yield lanes, live[start].data[:n_bytes].view(dtype), places.astype(np.intp)
        left &= ~lanes

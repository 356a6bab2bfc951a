"""Count the least work that a call must do, and the time that an H100 needs for it."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

import torch
from torch.utils.flop_counter import FlopCounterMode

from snippets.bench import records
from snippets.bench.store import REFERENCE_FOLDER
from snippets.checking import calls
from snippets.checking.report import Work
from snippets.checking.subject import Subject
from snippets.paths import PUBLISHED_RESULTS

# A size is worth timing from either of these on: well past L2, or a 4,096³ matmul.
ENOUGH_BYTES, ENOUGH_FLOPS = 2**27, 2 * 4096**3
# A matrix stops sooner, since many kernels hold a whole row in one block.
LARGEST_VECTOR, LARGEST_MATRIX = 2**26, 2**14


def on_an_h100(work: Work) -> tuple[float, str]:
    """By the ceilings that were measured beside the published matmuls."""
    record = records.read(PUBLISHED_RESULTS / REFERENCE_FOLDER / "matmul.json")
    return work.floor(record.ceilings.copy_bytes, record.ceilings.matmul_flops)


@dataclass(frozen=True)
class Counter:
    """It asks the reference for shapes and FLOPs, and knows what `mine` writes."""

    subject: Subject
    written: Collection[str]  # arguments
    unread: Collection[str]  # those of them that are not read first
    itemsizes: list[int]  # of each result; 0 if it lies in an argument

    def work(self, size: int, device: str) -> Work:
        arguments = self.subject.arguments(size, device)
        tensors = arguments.tensors
        if device == "meta" and not all(x.is_meta for x in arguments.floats.values()):
            raise NotImplementedError("inputs ignores its device")
        read = sum(_nbytes(x) for k, x in tensors.items() if k not in self.unread)
        wrote = sum(_nbytes(tensors[name]) for name in self.written)
        with FlopCounterMode(display=False) as counter:
            results = calls.forward(self.subject.reference, arguments).returned
        wrote += sum(
            x.numel() * n for x, n in zip(results, self.itemsizes, strict=False)
        )
        return Work(size, read + wrote, counter.get_total_flops())

    def large(self, least: Work, size: int | None) -> Work:
        """At `size`, or at one worth timing. Meta tensors take no memory or time."""
        if size:
            with suppress(Exception):
                return self.work(size, "meta")
            return self.work(size, "cuda")
        work, size = least, 1 << least.size.bit_length()
        with suppress(Exception):  # a reference that reads values cannot go further
            tensors = self.subject.arguments(least.size).tensors.values()
            has_rows = any(x.ndim > 1 and x.size(-1) >= least.size for x in tensors)
            while size <= (LARGEST_MATRIX if has_rows else LARGEST_VECTOR):
                work, size = self.work(size, "meta"), 2 * size
                if work.bytes >= ENOUGH_BYTES or work.flops >= ENOUGH_FLOPS:
                    break
        return work


def _nbytes(x: torch.Tensor) -> int:
    """An expanded tensor has fewer bytes than elements."""
    return min(x.nbytes, x.untyped_storage().nbytes())

"""One kernel's launches, as lines of text."""

import torch

from snippets import runtime
from snippets.bench import units
from snippets.bench.records import Ceilings
from snippets.compiling.listings import memory_instructions
from snippets.kernels.device import H100_SM_COUNT
from snippets.profiling.counters import Counts
from snippets.profiling.launches import Launched
from snippets.profiling.occupancy import Multiprocessor, resident_programs

Rows = dict[str, str]


def _card() -> tuple[int, Multiprocessor]:
    if not runtime.HAS_GPU:
        return H100_SM_COUNT, Multiprocessor()
    card = torch.cuda.get_device_properties()
    # From the table of compute capabilities in NVIDIA's programming guide.
    slots = {(7, 5): 16, (8, 6): 16, (8, 7): 16, (8, 9): 24, (12, 0): 24}
    return card.multi_processor_count, Multiprocessor(
        card.max_threads_per_multi_processor // 32,
        card.regs_per_multiprocessor,
        card.shared_memory_per_multiprocessor,
        slots.get((card.major, card.minor), 32),
    )


def resources(launched: Launched) -> Rows:
    """What the compiler asked for, and how that fills the card."""
    kernel = launched.kernel
    rows = {
        "launches": f"{launched.count:,}",
        "programs": f"{launched.programs:,}, of {kernel.num_warps} warps each",
        "registers": f"{kernel.registers} a thread",
        "spills": f"{kernel.spilled_bytes:,} bytes a thread",
        "shared memory": f"{kernel.shared_bytes:,} bytes a program",
    }
    if torch.version.hip:
        return rows
    if kernel.num_warps > 32:
        return rows | {"cannot launch": "a program may have at most 32 warps"}
    if max(launched.grid[1:], default=0) > 65535:
        return rows | {"cannot launch": "grid axes 1 and 2 stop at 65,535"}
    sms, sm = _card()
    fit, limit = resident_programs(
        sm, kernel.num_warps, kernel.registers, kernel.shared_bytes
    )
    if fit == 0:
        return rows | {"occupancy": f"none: a program does not fit the {limit}"}
    share = units.Percent(fit * kernel.num_warps / sm.warps)
    rows["occupancy"] = f"{share}, {fit} at a time on an SM, limited by {limit}"
    rows["waves"] = units.digits(launched.programs / (fit * sms), 2)
    if launched.programs < sms:
        rows["waves"] += f", and {sms - launched.programs} of {sms} SMs have no work"
    return rows


def speed(launched: Launched, flops: int, ceilings: Ceilings | None) -> Rows:
    """The time, and its share of the card's limit."""
    rows = {"tensors": str(units.Bytes(launched.bytes))}
    if not (ceilings and (seconds := launched.seconds)):
        return rows
    floors = {
        "copy bandwidth, if each tensor moves once": launched.bytes
        / ceilings.copy_bytes,
        "the rate of a large matmul": flops / ceilings.matmul_flops,
    }
    limit = max(floors, key=floors.__getitem__)
    share = units.Percent(floors[limit] / seconds)
    return rows | {"time": str(units.Seconds(seconds)), "share": f"{share} of {limit}"}


def details(launched: Launched, counts: Counts) -> Rows:
    """Its loads and stores in the assembly, and any counters of its first launch."""
    found = memory_instructions(launched.kernel)
    listed = ", ".join(f"{n} × {name}" for name, n in found.items())
    return {"instructions": listed or "no plain loads or stores"} | {
        name: str(units.Bytes(value) if "bytes" in name else units.Count(value))
        for name, value in counts.items()
    }


def as_text(launched: Launched, rows: Rows) -> str:
    """The kernel's name and constants, and `rows` aligned under them."""
    constants = launched.kernel.constants.items()
    title = f"{launched.kernel.name}({', '.join(f'{k}={v}' for k, v in constants)})"
    width = max(map(len, rows))
    lines = [title, *(f"  {name:{width}}  {value}" for name, value in rows.items())]
    return "\n".join(lines).replace("\N{NO-BREAK SPACE}", " ")

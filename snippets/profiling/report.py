"""One kernel's launches, as lines of text."""

import dataclasses
from dataclasses import dataclass

import torch

from snippets.bench import store, units
from snippets.bench.counters import Counts
from snippets.bench.records import Ceilings
from snippets.compiling.cards import Card, Multiprocessor, multiprocessor, named
from snippets.compiling.listings import memory_instructions, special_instructions
from snippets.profiling.launches import Launched
from snippets.profiling.occupancy import resident_programs

Rows = dict[str, str]

# What the two ceilings are the rates of.
MEASURED = "copy bandwidth", "the rate of a large matmul"
DATA_SHEET = "the data sheet's bandwidth", "the data sheet's matmul rate"


@dataclass(frozen=True)
class Machine:
    """The card that a report is about. `sm` is None for AMD's, whose rules differ."""

    name: str
    sm_count: int
    sm: Multiprocessor | None
    ceilings: Ceilings | None
    source: tuple[str, str] = MEASURED


def present_card(ceilings: Ceilings | None) -> Machine:
    card, sm = torch.cuda.get_device_properties(), None
    if not torch.version.hip:
        sm = dataclasses.replace(
            multiprocessor(card.major, card.minor),
            warps=card.max_threads_per_multi_processor // 32,
            registers=card.regs_per_multiprocessor,
            shared_bytes=card.shared_memory_per_multiprocessor,
        )
    return Machine(card.name, card.multi_processor_count, sm, ceilings)


def pretended_card(card: Card) -> Machine:
    """Its ceilings are those of the site's records, if it has any."""
    sm = multiprocessor(*card.capability) if card.is_nvidia else None
    for measured in store.load():
        if measured.name == card.name and measured.records:
            ceilings = next(iter(measured.records.values())).ceilings
            return Machine(card.name, card.sm_count, sm, ceilings)
    peaks = Ceilings(card.gigabytes_a_second * 1e9, card.teraflops * 1e12)
    return Machine(card.name, card.sm_count, sm, peaks, DATA_SHEET)


def resources(launched: Launched, machine: Machine | None = None) -> Rows:
    """What the compiler asked for, and how it fills the card: by default, this one."""
    if machine is None:
        is_real = torch.cuda.is_available()
        machine = present_card(None) if is_real else pretended_card(named("H100"))
    kernel = launched.kernel
    rows = {
        "launches": f"{launched.count:,}",
        "programs": f"{launched.programs:,}, of {kernel.num_warps} warps each",
        "registers": f"{kernel.registers} a thread",
        "spills": f"{kernel.spilled_bytes:,} bytes a thread",
        "shared memory": f"{kernel.shared_bytes:,} bytes a program",
    }
    sms, sm = machine.sm_count, machine.sm
    if sm is None:
        return rows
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


def speed(
    launched: Launched,
    flops: int,
    ceilings: Ceilings | None,
    source: tuple[str, str] = MEASURED,
) -> Rows:
    """The least time that the card allows, the time taken, and their ratio."""
    rows = {"tensors": str(units.Bytes(launched.bytes))}
    if not ceilings:
        return rows
    floors = {
        f"{source[0]}, if each tensor moves once": launched.bytes / ceilings.copy_bytes,
        source[1]: flops / ceilings.matmul_flops,
    }
    limit = max(floors, key=floors.__getitem__)
    rows["floor"] = f"{units.Seconds(floors[limit])} at {limit}"
    if not flops and special_instructions(launched.kernel)["tensor cores"]:
        rate = units.FlopRate(ceilings.matmul_flops)
        rows["or, if more"] = f"its matmuls' FLOPs over {rate}, for 16-bit inputs"
    if seconds := launched.seconds:
        rows["time"] = str(units.Seconds(seconds))
        rows["share"] = f"{units.Percent(floors[limit] / seconds)} of the floor's speed"
    return rows


def details(launched: Launched, counts: Counts) -> Rows:
    """Its instructions that matter most, and any counters of its first launch."""

    def listed(found: dict[str, int]) -> str:
        return ", ".join(f"{n} × {name}" for name, n in found.items())

    plain = listed(memory_instructions(launched.kernel))
    special = special_instructions(launched.kernel)
    return (
        {"instructions": plain or "no plain loads or stores"}
        | {kind: listed(found) for kind, found in special.items() if found}
        | {
            name: str(units.Bytes(value) if "bytes" in name else units.Count(value))
            for name, value in counts.items()
        }
    )


def as_text(launched: Launched, rows: Rows) -> str:
    """The kernel's name and constants, and `rows` aligned under them."""
    constants = launched.kernel.constants.items()
    title = f"{launched.kernel.name}({', '.join(f'{k}={v}' for k, v in constants)})"
    width = max(map(len, rows))
    lines = [title, *(f"  {name:{width}}  {value}" for name, value in rows.items())]
    return "\n".join(lines).replace("\N{NO-BREAK SPACE}", " ")

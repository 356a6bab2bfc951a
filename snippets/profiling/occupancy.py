"""How many programs of a kernel fit on one SM of an NVIDIA card, and what limits it."""

from snippets.compiling.cards import Multiprocessor

__all__ = ["Multiprocessor", "resident_programs"]


def _rounded_up(amount: int, unit: int) -> int:
    return -(-amount // unit) * unit


def resident_programs(
    sm: Multiprocessor, warps: int, registers: int, shared_bytes: int
) -> tuple[int, str]:
    """The programs that an SM holds at once, and which resource runs out first."""
    # Registers go out 8 a thread, from four equal files that a warp cannot span.
    warps_by_registers = 4 * (sm.registers // 4 // (32 * _rounded_up(registers, 8)))
    shared = _rounded_up(shared_bytes + sm.shared_reserved, sm.shared_unit)
    room = {
        "warps": sm.warps // warps,
        "program slots": sm.programs,
        "registers": warps_by_registers // warps,
        "shared memory": sm.shared_bytes // max(shared, 1),
    }
    limit = min(room, key=room.__getitem__)
    return room[limit], limit

"""The cards that can be pretended, with the figures of their makers' data sheets."""

import re
from dataclasses import dataclass

from snippets.errors import UserError

KIB = 1024


@dataclass(frozen=True)
class Multiprocessor:
    """What one SM has to share out. The defaults are an H100's."""

    warps: int = 64
    registers: int = 65536
    shared_bytes: int = 228 * KIB
    programs: int = 32
    # Shared memory goes out in units, and the driver keeps some of each program's.
    shared_unit: int = 128
    shared_reserved: int = KIB


def multiprocessor(major: int, minor: int) -> Multiprocessor:
    """From NVIDIA's cuda_occupancy.h, and its table of compute capabilities."""
    if major < 8:
        if minor == 5:
            return Multiprocessor(32, 65536, 64 * KIB, 16, 256, 0)
        return Multiprocessor(64, 65536, 96 * KIB, 32, 256, 0)
    # Warps, KiB of shared memory, and program slots.
    warps, shared, programs = {
        (8, 0): (64, 164, 32),
        (8, 6): (48, 100, 16),
        (8, 7): (48, 164, 16),
        (8, 9): (48, 100, 24),
        (10, 1): (48, 228, 24),
        (11, 0): (48, 228, 24),
        (12, minor): (48, 100, 24),
    }.get((major, minor), (64, 228, 32))
    return Multiprocessor(warps, 65536, shared * KIB, programs)


@dataclass(frozen=True)
class Card:
    """The rates are peaks, which no kernel reaches: of memory, and of dense float16."""

    name: str
    target: str  # a key of `compiler.TARGETS`
    sm_count: int
    memory_gib: int
    l2_mib: int
    bus_bits: int
    gigabytes_a_second: int
    teraflops: int

    @property
    def is_nvidia(self) -> bool:
        return self.target.startswith("sm_")

    @property
    def capability(self) -> tuple[int, int]:
        """As `torch.cuda.get_device_capability` gives it."""
        return divmod(int(self.target[3:]), 10) if self.is_nvidia else (9, 4)


H100 = Card("H100", "sm_90", 132, 80, 50, 5120, 3350, 989)
CARDS = (
    Card("T4", "sm_75", 40, 16, 4, 256, 320, 65),
    Card("A100", "sm_80", 108, 80, 40, 5120, 2039, 312),
    Card("RTX 3090", "sm_86", 82, 24, 6, 384, 936, 71),
    Card("RTX 4090", "sm_89", 128, 24, 72, 384, 1008, 165),
    Card("L4", "sm_89", 58, 24, 48, 192, 300, 121),
    Card("L40S", "sm_89", 142, 48, 96, 384, 864, 362),
    H100,
    Card("H200", "sm_90", 132, 141, 50, 6144, 4800, 989),
    Card("B200", "sm_100", 148, 180, 126, 8192, 8000, 2250),
    Card("RTX 5090", "sm_120", 170, 32, 96, 512, 1792, 210),
    Card("MI300X", "gfx942", 304, 192, 4, 8192, 5300, 1307),
)
NAMES = ", ".join(card.name.replace(" ", "") for card in CARDS)


def named(name: str) -> Card:
    """The card called `name`, in any case, or the first with that target."""

    def plain(text: str) -> str:
        return re.sub(r"nvidia|geforce|tesla|amd|rtx|[\W_]", "", text.lower())

    for card in CARDS:
        if plain(name) in (plain(card.name), plain(card.target)):
            return card
    raise UserError(
        f"no card called {name!r} is known; choose from {NAMES}, "
        "or give a target such as sm_86"
    )

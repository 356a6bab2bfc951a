"""The order of programs, the cost of swapping axes, waves, and persistent programs."""

from functools import partial

import torch

from snippets.bench.suite import Case, Contender, Problem, randn
from snippets.kernels.basics.add import add
from snippets.kernels.device import sm_count
from snippets.kernels.grid_layout.busy import busy
from snippets.kernels.grid_layout.one_axis import copy_1d
from snippets.kernels.grid_layout.persistent import add_persistent
from snippets.kernels.grid_layout.tickets import take_tickets, ticket_steps
from snippets.kernels.grid_layout.two_axes import copy_2d

TICKET_GRID = (100, 100, 100)
TILE_ELEMENTS = 4096
# 128 KB of float32 is half of an SM's registers, so an SM holds one such program.
LARGE_BLOCK = 32768
BUSY_STEPS = 1024


def order() -> Problem:
    def sorted_tickets() -> torch.Tensor:
        return take_tickets(TICKET_GRID, "cuda").flatten().sort().values

    def steps() -> dict[str, float]:
        found = ticket_steps(take_tickets(TICKET_GRID, "cuda"))
        return {f"axis {axis}": step for axis, step in enumerate(found)}

    programs = torch.Size(TICKET_GRID).numel()
    return Problem(
        contenders={"tickets": Contender(sorted_tickets, measures=steps)},
        reference=lambda: torch.arange(programs, device="cuda", dtype=torch.float64),
        tolerance=0.0,
        bytes=4 * programs,
    )


def axes(width: int) -> Problem:
    x = randn((8192, 16384))
    tile = (TILE_ELEMENTS // width, width)
    return Problem(
        contenders={
            "columns on axis 0": lambda: copy_2d(x, *tile, col_axis=0),
            "rows on axis 0": lambda: copy_2d(x, *tile, col_axis=1),
            "one axis": lambda: copy_1d(x, *tile),
            "PyTorch": x.clone,
        },
        reference=x.double,
        tolerance=0.0,
        bytes=2 * x.nbytes,
    )


def waves(programs: int) -> Problem:
    x = randn(programs * LARGE_BLOCK, torch.float32)
    return Problem(
        contenders={
            "large blocks": lambda: busy(x, BUSY_STEPS),
            "small blocks": lambda: busy(x, BUSY_STEPS, block=4096),
        },
        reference=lambda: 1 + (x.double() - 1) * (1023 / 1024) ** BUSY_STEPS,
        tolerance=1e-5,
        bytes=2 * x.nbytes,
        flops=2 * BUSY_STEPS * x.numel(),
    )


def persistent(block: int) -> Problem:
    x, y = randn(2**26, torch.float32), randn(2**26, torch.float32)
    return Problem(
        contenders={
            "a program a block": lambda: add(x, y, block),
            **{
                f"persistent, {per_sm} an SM": partial(
                    add_persistent, x, y, block, per_sm
                )
                for per_sm in (1, 4, 16)
            },
            "PyTorch": lambda: x + y,
        },
        reference=lambda: x.double() + y.double(),
        tolerance=1e-7,
        bytes=3 * x.nbytes,
    )


def wave_cases() -> list[Case]:
    sms = sm_count(torch.device("cuda" if torch.cuda.is_available() else "meta"))
    counts = {}
    for full in range(4):
        counts[f"{full} waves + 1"] = full * sms + 1
        counts[f"{full}.5 waves"] = full * sms + sms // 2
        counts[f"{full + 1} waves"] = (full + 1) * sms
    return [
        Case(
            "waves",
            label.replace("1 waves", "1 wave"),
            partial(waves, programs),
            {"programs": programs},
        )
        for label, programs in counts.items()
    ]


def cases() -> list[Case]:
    return [
        Case("order", "100×100×100", order),
        *(
            Case(
                "axes",
                f"{TILE_ELEMENTS // width}×{width}",
                partial(axes, width),
                {"tile width": width},
            )
            for width in (16, 32, 64, 128, 256, 1024, 4096)
        ),
        *wave_cases(),
        *(
            Case("persistent", str(block), partial(persistent, block), {"block": block})
            for block in (128, 256, 512, 1024, 2048, 4096)
        ),
    ]

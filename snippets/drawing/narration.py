"""The sentences of a figure: what a step does, and what a tensor saw in all."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from snippets.simulator.findings import counted
from snippets.simulator.launches import Access, Launch, Traffic
from snippets.simulator.views import View

Detail = Literal["bytes", "sectors"] | None

VERBS = {"load": "reads", "store": "writes", "atomic": "atomically updates"}


def step(launch: Launch, access: Access, passes: int, detail: Detail) -> str:
    """Such as `Program 2 reads x[8:10]. 2 of 4 lanes are masked.`"""
    who = f"Program {launch.program_name(access.program)}"
    if passes > 1:
        who += f", in iteration {access.iteration + 1} of {passes},"
    name, on = access.tensor.name, int(access.mask.sum())
    if access.stopped:
        outside = counted(
            int((access.elements < 0).sum()), "lane points", "lanes point"
        )
        return f"{who} is stopped: {outside} outside {name}."
    if not on:
        return f"{who} {VERBS[access.site.kind]} nothing of {name}: all is masked."
    text = f"{who} {VERBS[access.site.kind]} {region(access.tensor, access.elements)}"
    text += f": {amount(access.traffic, detail)}." if detail else "."
    if masked := access.mask.size - on:
        verb = "is" if masked == 1 else "are"
        text += f" {masked:,} of its {access.mask.size:,} lanes {verb} masked."
    return text


def program(launch: Launch, accesses: list[Access]) -> str:
    """Such as `Program 0 reads x[0:4] and y[0:4], and writes out[0:4].`"""
    touched: dict[str, dict[View, list[np.ndarray]]] = {}
    for access in accesses:
        if access.mask.any() and not access.stopped:
            views = touched.setdefault(VERBS[access.site.kind], {})
            views.setdefault(access.tensor, []).append(access.elements)
    clauses = [
        f"{verb} {_series(region(v, np.concatenate(e)) for v, e in views.items())}"
        for verb, views in touched.items()
    ]
    if accesses[-1].stopped:
        clauses.append(f"is stopped outside {accesses[-1].tensor.name}")
    does = ", and ".join(clauses) or "has every lane masked"
    return f"Program {launch.program_name(accesses[0].program)} {does}."


def region(view: View, elements: np.ndarray) -> str:
    """As a slice, such as `x[2, 0:8:2]`, where there is one; or else as a count."""
    elements = np.unique(elements)
    if not view.shape:
        return view.name
    axes = [np.unique(axis) for axis in np.unravel_index(elements, view.shape)]
    steps = [set(np.diff(axis).tolist()) for axis in axes]
    if np.prod([*map(len, axes)]) != len(elements) or max(map(len, steps)) > 1:
        return f"{len(elements):,} elements of {view.name}"
    slices = [
        f"{axis[0]}:{axis[-1] + 1}:{gap.pop()}".removesuffix(":1") if gap else axis[0]
        for axis, gap in zip(axes, steps, strict=True)
    ]
    return f"{view.name}[{', '.join(map(str, slices))}]"


def amount(traffic: Traffic, detail: Detail) -> str:
    """Such as `32 bytes in 2 sectors`."""
    sectors = f" in {counted(traffic.sectors, 'sector')}" if detail == "sectors" else ""
    return counted(traffic.bytes_moved, "byte") + sectors


def moved(accesses: Iterable[Access], detail: Detail) -> str:
    """Such as `80 bytes read, 40 written`."""
    traffic = sum((access.traffic for access in accesses), Traffic())
    parts = {"read": traffic.bytes_read, "written": traffic.bytes_written}
    if not detail:
        return " and ".join(verb for verb, n_bytes in parts.items() if n_bytes)
    text = ", ".join(f"{counted(n, 'byte')} {verb}" for verb, n in parts.items() if n)
    if text and detail == "sectors":
        text += f" in {counted(traffic.sectors, 'sector')}"
    return text


def layout(view: View) -> str:
    """Such as `4×6 float32, strides (1, 4)`."""
    text = f"{'×'.join(map(str, view.shape))} {view.dtype}".strip()
    if view.is_contiguous:
        return text
    if len(view.strides) == 1:
        return f"{text}, stride {view.strides[0]}"
    return f"{text}, strides {view.strides}"


def _series(items: Iterable[str]) -> str:
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else last

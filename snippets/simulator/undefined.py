"""Where undefined values come from, and who is to blame when one is used."""

import functools
from collections.abc import Callable, Iterable

import numpy as np

from snippets.simulator import bounds, findings, memory
from snippets.simulator.launches import Finding, Launch, Program, Site
from snippets.simulator.views import View

# From a use, and the access that made it.
Blame = Callable[[str, Site], Finding]


class Origins:
    """A `shadows.Follower`. Set `latest` at each access, with its offsets last."""

    def __init__(
        self, report: Callable[[Iterable[Finding]], None], met: Callable[[], None]
    ) -> None:
        self.report, self.met = report, met
        self.latest: tuple[Launch, Program, Site, View, np.ndarray] | None = None
        self.spoilt: set[int] = set()  # storages whose unwritten part was used
        self._blames: dict[object, Blame] = {}  # the first has the number 1

    def clear(self) -> None:
        self._blames.clear()

    def loaded(
        self, data: np.ndarray, on: np.ndarray, has_other: bool
    ) -> np.ndarray | None:
        latest, self.latest = self.latest, None
        if latest is None:
            return None
        launch, program, site, view, offsets = latest
        shadow = None
        if not (has_other or on.all()):
            blame = functools.partial(findings.masked_lanes, launch, site, view)
            shadow = np.where(on, 0, self._number((site, "masked"), blame))
        unwritten = memory.marked_lanes(data, view.dtype) & on
        if unwritten.any() and offsets.size == unwritten.size:
            element = int(view.locate(offsets.ravel()[unwritten.ravel()])[0])
            finding = findings.unwritten_read(launch, program, site, view, element)
            origin = self._number((site, "unwritten"), lambda use, at: finding)
            shadow = np.where(unwritten, origin, 0 if shadow is None else shadow)
            if site.kind == "atomic" and site.operation != "atomic_xchg":
                self.used(origin, "stored value")
        return shadow

    def _number(self, key: object, blame: Blame) -> int:
        self._blames[key] = blame
        return list(self._blames).index(key) + 1

    def used(self, origin: int, use: str) -> None:
        blame = list(self._blames.values())[origin - 1]
        finding = blame(use, bounds.site_in_progress()[0])
        if finding.kind == "unwritten memory" and finding.tensor:
            self.spoilt.add(finding.tensor.storage)
        self.report([finding])

"""The figures that follow from one result and its card's ceilings."""

from dataclasses import dataclass, replace

from snippets.bench import units
from snippets.bench.records import IN_A_LOOP, Ceilings, Result


class MissingFigureError(LookupError):
    """A card's records do not hold what was asked of them."""


@dataclass(frozen=True)
class Run:
    """One contender on one case, as tables, charts and sentences see it."""

    name: str
    result: Result
    ceilings: Ceilings

    @property
    def time(self) -> units.Seconds:
        return units.Seconds(self.result.median)

    @property
    def spread(self) -> units.Seconds:
        return units.Seconds(self.result.spread)

    @property
    def in_a_loop(self) -> "Run":
        """The same call as its caller sees it: in a loop, with Python's time."""
        median, spread = map(self.measure, IN_A_LOOP)
        result = replace(self.result, clock="wall", median=median, spread=spread)
        return replace(self, result=result)

    @property
    def bytes(self) -> units.Bytes:
        return units.Bytes(self.result.bytes)

    @property
    def bandwidth(self) -> units.Bandwidth:
        return units.Bandwidth(self.result.bytes / self.time)

    @property
    def flop_rate(self) -> units.FlopRate:
        return units.FlopRate(self.result.flops / self.time)

    @property
    def _times_at_the_ceilings(self) -> dict[str, float]:
        return {
            "bytes": self.result.bytes / self.ceilings.copy_bytes,
            "FLOPs": self.result.flops / self.ceilings.matmul_flops,
        }

    @property
    def limit(self) -> str:
        """Which ceiling applies: "bytes" or "FLOPs"."""
        times = self._times_at_the_ceilings
        return max(times, key=times.__getitem__)

    @property
    def floor(self) -> units.Seconds:
        """The time that the work would take at the ceiling that applies."""
        return units.Seconds(self._times_at_the_ceilings[self.limit])

    @property
    def share(self) -> units.Percent:
        """How much of that ceiling was reached."""
        return units.Percent(self.floor / self.time)

    @property
    def peak_memory(self) -> units.Bytes:
        """The most GPU memory held during a call, over what the inputs hold."""
        return units.Bytes(self.result.peak_bytes)

    @property
    def error(self) -> units.Error:
        return units.Error(self.result.error)

    @property
    def launches(self) -> units.Count:
        if self.result.launches is None:
            raise MissingFigureError(f"the launches of {self.name!r} were not counted")
        return units.Count(self.result.launches)

    def measure(self, name: str) -> units.Count:
        """A figure from the contender's `measures`."""
        if name not in self.result.measures:
            known = list(self.result.measures)
            raise MissingFigureError(
                f"{self.name!r} has no measure {name!r}, only {known}"
            )
        return units.Count(self.result.measures[name])

    def text(self, name: str) -> str:
        """One of the contender's `texts`."""
        if name not in self.result.texts:
            known = list(self.result.texts)
            raise MissingFigureError(
                f"{self.name!r} has no text {name!r}, only {known}"
            )
        return self.result.texts[name]


def speedup(run: Run, over: Run) -> units.Ratio:
    """How many times as fast `run` is as `over`."""
    return units.Ratio(over.time / run.time)


def tie(a: Run, b: Run, within: float = 0.0) -> bool:
    """Whether two times differ by no more than their spread, or the share `within`."""
    allowed = max(a.spread, b.spread, within * min(a.time, b.time))
    return abs(a.time - b.time) <= allowed


def faster(run: Run, than: Run, by: float = 1.0) -> bool:
    """Whether `run` is at least `by` times as fast, and not just inside the spread."""
    return speedup(run, than) >= by and not tie(run, than)

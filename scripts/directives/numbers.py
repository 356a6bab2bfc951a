"""Numbers and comparisons in sentences, from the records."""

import statistics
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from scripts.directives import Block, Page, directive
from scripts.highlight import highlight
from snippets.bench import units
from snippets.bench.figures import MissingFigureError, Run, speedup
from snippets.bench.records import CaseResults, Stamp

PEERS = (
    *("PyTorch", "torch.compile", "torch._grouped_mm", "cuBLAS", "cuBLASLt"),
    *("Liger", "Liger, float32 sums", "flash", "cuDNN", "cuDNN, groups as queries"),
)


class FalseClaimError(Exception):
    """The reference card's record contradicts a sentence."""


@dataclass(frozen=True)
class Claim:
    """Words that compare, and whether one card's record bears them out."""

    text: str
    holds: bool


@directive
def cases(page: Page, experiment: str) -> list[CaseResults]:
    """The cases of "suite/experiment", each with its `label` and `params`."""
    suite, _, name = experiment.partition("/")
    experiments = page.record(suite).experiments()
    if name not in experiments:
        raise MissingFigureError(
            f"{suite} has no experiment {name!r}, only {list(experiments)}"
        )
    return experiments[name]


def contenders(page: Page, case: str) -> dict[str, Run]:
    """Those that were timed on "suite/experiment/label", by name."""
    experiment, _, label = case.rpartition("/")
    by_label = {found.label: found for found in cases(page, experiment)}
    if label not in by_label:
        raise MissingFigureError(
            f"{experiment} has no case {label!r}, only {list(by_label)}"
        )
    ceilings = page.record(case.split("/")[0]).ceilings
    return {name: Run(name, r, ceilings) for name, r in by_label[label].results.items()}


@directive
def run(page: Page, case: str, contender: str) -> Run:
    """One contender on "suite/experiment/label"."""
    timed = contenders(page, case)
    if contender not in timed:
        raise MissingFigureError(
            f"{case} did not time {contender!r}, only {list(timed)}"
        )
    return timed[contender]


@directive
def runs(page: Page, experiment: str, contender: str) -> list[Run]:
    """One contender on every case of "suite/experiment"."""
    labels = [case.label for case in cases(page, experiment)]
    return [run(page, f"{experiment}/{label}", contender) for label in labels]


@directive
def best_peer(page: Page, case: str, in_a_loop: bool = False) -> Run:
    """The fastest of the PEERS on a case, on its own clock or as a caller sees it."""
    timed = contenders(page, case)
    if not (peers := [timed[name] for name in PEERS if name in timed]):
        raise MissingFigureError(f"no peer was timed on {case}")
    peers = [peer.in_a_loop if in_a_loop else peer for peer in peers]
    return min(peers, key=lambda peer: peer.time)


@directive
def stamp(page: Page, suite: str) -> Stamp:
    """The machine that a suite was measured on: `sm_count`, `l2_bytes` and so on."""
    return page.record(suite).stamp


@directive
def copy_bandwidth(page: Page, suite: str) -> units.Bandwidth:
    """The memory ceiling, from the same run as `suite`."""
    return units.Bandwidth(page.record(suite).ceilings.copy_bytes)


@directive
def matmul_rate(page: Page, suite: str) -> units.FlopRate:
    """The arithmetic ceiling, from the same run as `suite`."""
    return units.FlopRate(page.record(suite).ceilings.matmul_flops)


@directive
def speedups(
    page: Page, experiment: str, contender: str, over: str, in_a_loop: bool = False
) -> list[units.Ratio]:
    """How many times as fast one contender is as another, on every case."""
    pairs = zip(
        *(runs(page, experiment, name) for name in (contender, over)), strict=True
    )
    if in_a_loop:
        return [speedup(a.in_a_loop, b.in_a_loop) for a, b in pairs]
    return [speedup(ours, theirs) for ours, theirs in pairs]


@directive
def geomean(page: Page, ratios: Iterable[float]) -> units.Ratio:
    """The mean that suits ratios: twice as fast and half as fast cancel."""
    return units.Ratio(statistics.geometric_mean(ratios))


@directive
def recorded(page: Page, result: Run, name: str, language: str = "text") -> Block:
    """Text that the GPU run kept, such as generated code or a profiler's report."""
    return Block(highlight(result.text(name), language))


@directive
def verdict(page: Page, trials: Mapping[str, bool]) -> str:
    """Whether a saying holds. Each trial is named by words that can follow "when"."""
    if not trials:
        return "Not measured"
    held = [words for words, holds in trials.items() if holds]
    if not held:
        return "Does not hold"
    return "Holds" if len(held) == len(trials) else f"Holds when {', or '.join(held)}"


@directive
def claim(page: Page, text: str, check: bool) -> Claim:
    """`text`, provided that `check` is true of the reference card."""
    if not isinstance(check, bool):
        raise TypeError(f"a claim's check must be True or False, not {check!r}")
    if page.card.is_reference and not check:
        raise FalseClaimError(f'"{text}" is false on the {page.card.name}')
    return Claim(text, check)

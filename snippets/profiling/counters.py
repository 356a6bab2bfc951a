"""The released names of `snippets.bench.counters`."""

from snippets.bench.counters import METRICS, CountersError, Counts, count, parse

__all__ = ["METRICS", "CountersError", "Counts", "count", "parse"]

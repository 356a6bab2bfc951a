"""What a script would time or measure on a card runs once here, and gives NaN."""

import math
import sys
import time
from collections.abc import Callable
from typing import Any

import triton.testing

from snippets.paths import is_readers

UNTIMED = "Times are NaN, since the CPU cannot time a kernel. do_bench calls just once."
OWN_CLOCK = "The script reads the clock: such times are the CPU's, and not a card's."


def patches(note: Callable[[str], None]) -> dict[str, Any]:
    """Stand-ins for Triton's benchmarks, by the names that they replace."""

    def do_bench(fn: Callable[[], object], *args: Any, **options: Any) -> Any:
        note(UNTIMED)
        fn()
        quantiles = options.get("quantiles") or next(
            (x for x in args if isinstance(x, list | tuple) and _are_shares(x)), ()
        )
        if len(quantiles) > 1:
            return [math.nan] * len(quantiles)
        return [math.nan] if options.get("return_mode") == "all" else math.nan

    def report(
        mark: Any,
        show_plots: bool = False,
        print_data: bool = False,
        save_path: str = "",
        return_df: bool = False,
        diff_col: bool = False,
        save_precision: int = 6,
        **kwargs: Any,
    ) -> Any:
        alone = isinstance(mark.benchmarks, triton.testing.Benchmark)
        rows = []
        for bench in [mark.benchmarks] if alone else mark.benchmarks:
            sizes = _smallest(bench)
            chosen = ", ".join(f"{name}={size}" for name, size in sizes.items())
            note(f"perf_report ran only {chosen}, and printed and saved nothing.")
            for line in bench.line_vals:
                mark.fn(**sizes, **{bench.line_arg: line}, **bench.args, **kwargs)
            rows.append(sizes | dict.fromkeys(bench.line_names, math.nan))
        if not return_df:
            return None
        import pandas  # as Triton does

        tables = [pandas.DataFrame([row]) for row in rows]
        return tables[0] if alone else tables

    def noted(clock: Callable[[], float]) -> Callable[[], float]:
        def read() -> float:
            file = sys._getframe(1).f_code.co_filename
            if is_readers(file) and "-packages/" not in file:
                note(OWN_CLOCK)
            return clock()

        return staticmethod(read)  # as a class's attribute it must take no `self`

    benchmarks = [name for name in vars(triton.testing) if name.startswith("do_bench")]
    return {
        **{f"triton.testing.{name}": do_bench for name in benchmarks},
        "triton.testing.Mark.run": report,
        "time.time": noted(time.time),
        "time.perf_counter": noted(time.perf_counter),
    }


def _are_shares(values: Any) -> bool:
    return all(isinstance(value, float) for value in values)


def _smallest(bench: Any) -> dict[str, Any]:
    def size(values: Any) -> float:
        return math.prod(x for x in values if isinstance(x, int | float))

    names = bench.x_names
    cases = [
        x if isinstance(x, list | tuple) else [x] * len(names) for x in bench.x_vals
    ]
    return dict(zip(names, min(cases, key=size), strict=True))

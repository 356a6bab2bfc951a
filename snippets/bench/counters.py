"""Read a card's hardware counters with Nsight Compute."""

import csv
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import torch

from snippets.errors import UserError
from snippets.paths import python_environment

# --8<-- [start:metrics]
METRICS = {
    "DRAM bytes read": "dram__bytes_read.sum",
    "DRAM bytes written": "dram__bytes_write.sum",
    "sectors loaded": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "spilled sectors loaded": "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum",
}
# --8<-- [end:metrics]

# What they are called from compute capability 12.0 on.
RENAMED = {
    "dram__bytes_read.sum": "dram__bytes_op_read.sum",
    "dram__bytes_write.sum": "dram__bytes_op_write.sum",
}

Counts = dict[str, float]


class CountersError(UserError):
    """Nsight Compute is missing, or may not read this card."""


def metrics_for(capability: tuple[int, int]) -> list[str]:
    """`METRICS`, by the names that a card of this compute capability knows."""
    renamed = RENAMED if capability >= (12, 0) else {}
    return [renamed.get(metric, metric) for metric in METRICS.values()]


def count(
    command: Sequence[str], options: Sequence[str] = ()
) -> list[tuple[str, Counts]]:
    """Run `command`, and give each kernel launch's name and counters, in order."""
    ncu = shutil.which("ncu")
    if ncu is None:
        raise CountersError("Nsight Compute's `ncu` is not on the PATH")
    has_card = torch.cuda.is_available()
    metrics = metrics_for(torch.cuda.get_device_capability() if has_card else (0, 0))
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "counters.csv")
        # By default ncu would also change the card's clocks while it measures.
        settings = ["--clock-control", "none", "--metrics", ",".join(metrics)]
        settings += ["--csv", "--print-units", "base", "--log-file", str(log)]
        child = subprocess.run(
            [ncu, *settings, *options, *command],
            env=python_environment(),
            capture_output=True,
            text=True,
        )
        report = log.read_text("utf-8", "replace") if log.exists() else ""
    if "ERR_NVGPUCTRPERM" in report:
        raise CountersError("this user may not read the counters (ERR_NVGPUCTRPERM)")
    if not (launches := parse(report)):
        last_words = (child.stderr.strip() or report.strip())[-300:]
        raise CountersError(f"Nsight Compute counted nothing: {last_words}")
    return launches


def parse(report: str) -> list[tuple[str, Counts]]:
    """The launches in ncu's CSV output, which has one row for each counter of each."""
    names = {metric: name for name, metric in METRICS.items()}
    names |= {new: names[old] for old, new in RENAMED.items()}
    launches: dict[str, tuple[str, Counts]] = {}
    for row in csv.DictReader(line for line in report.splitlines() if line[:1] == '"'):
        value = row["Metric Value"].replace(",", "")
        if row["Metric Name"] in names and value.replace(".", "").isdigit():
            _, counts = launches.setdefault(row["ID"], (row["Kernel Name"], {}))
            counts[names[row["Metric Name"]]] = float(value)
    return list(launches.values())

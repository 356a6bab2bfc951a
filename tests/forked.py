"""A new Python that has the slow libraries imported, but not Triton or this project."""

import gc
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

PRELOADED = ["torch", "matplotlib.figure", "mkdocs_jupyter.plugin"]


def run_forked(*args, cwd, **variables):
    """Like `python -m MODULE ...` or `python -c CODE`, with `cwd` first on the path."""
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(PRELOADED)
    args, environment = [*map(str, args)], dict(os.environ)
    environment.pop("TRITON_INTERPRET", None)  # the child is to choose its own mode
    environment |= variables
    with tempfile.TemporaryDirectory() as folder:
        logs = Path(folder, "stdout"), Path(folder, "stderr")
        child = processes.Process(target=_run, args=(args, cwd, environment, logs))
        child.start()
        child.join()
        printed = [log.read_text("utf-8") for log in logs]
    return subprocess.CompletedProcess(args, child.exitcode, *printed)


def _run(args, cwd, environment, logs):
    gc.freeze()
    for number, log in enumerate(logs, 1):
        os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT), number)
    assert not {"triton", "snippets", "scripts"} & sys.modules.keys()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.path.insert(0, str(cwd))
    option, *sys.argv = args
    if option == "-m":
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        exec(sys.argv[0], {})

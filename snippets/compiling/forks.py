"""Run modules in processes of their own, without importing torch anew for each.

A server imports torch and Triton once, and forks for every run. It imports no kernel,
so each run sees the files as they are then.

The standard library's fork server would not do. It is one to a process, where Triton's
modes need one each, and its children run the caller's main module again.
"""

import atexit
import contextlib
import gc
import json
import os
import runpy
import select
import subprocess
import sys
import tempfile
import threading
import traceback
from pathlib import Path
from typing import NoReturn

from snippets import children

Variables = frozenset[tuple[str, str]]

# Triton chooses its mode as it is imported, so each environment has its own server.
MAX_SERVERS = 2
_servers: dict[Variables, subprocess.Popen[str]] = {}
_one_at_a_time = threading.Lock()


def run_module(*command: object, environment: dict[str, str]) -> tuple[int, str]:
    """Like `python -m` and then `command`. Gives the status and the standard error."""
    # pytest changes this variable with every test.
    key = frozenset(x for x in environment.items() if x[0] != "PYTEST_CURRENT_TEST")
    with _one_at_a_time, tempfile.NamedTemporaryFile() as log:
        server = _server(key)
        assert server.stdin and server.stdout
        request = json.dumps([str(x) for x in (Path.cwd(), log.name, *command)])
        try:
            print(request, file=server.stdin, flush=True)
            status = server.stdout.readline()
        except BaseException:
            _stop(key)  # or its answer would be taken for the next run's
            raise
        if not status:
            _stop(key)
            return 1, f"Python ended with status {server.returncode}"
        return int(status), log.read().decode(errors="replace")


def _server(key: Variables) -> subprocess.Popen[str]:
    if key in _servers and _servers[key].poll() is not None:
        _stop(key)
    if key not in _servers:
        if len(_servers) == MAX_SERVERS:
            _stop(next(iter(_servers)))
        _servers[key] = subprocess.Popen(
            [sys.executable, "-Pm", __name__],
            env=dict(key),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
    return _servers[key]


def _stop(key: Variables) -> None:
    with contextlib.suppress(BrokenPipeError), _servers.pop(key) as server:
        server.kill()


@atexit.register
def _stop_all() -> None:
    for key in list(_servers):
        _stop(key)


def _serve() -> None:
    requests, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    gc.disable()
    # This only saves time. A run that needs what fails here will say so itself.
    with contextlib.suppress(Exception):
        import torch._dynamo  # noqa: F401  (custom operators import it on first use)
        from triton.runtime.cache import triton_key

        triton_key()  # a hash of the whole compiler, which Triton keeps
    gc.freeze()
    gc.enable()
    server = os.getpid()
    for request in requests:
        ended, running = os.pipe()
        if not (child := os.fork()):
            children.die_with(server)
            answers.close()
            _run(*json.loads(request))
        os.close(running)
        if select.select([requests.fileno(), ended], [], [])[0] != [ended]:
            return  # nobody asks during a run, so whoever asked for this one is gone
        os.close(ended)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        print(status, file=answers, flush=True)


def _run(folder: str, log: str, *command: str) -> NoReturn:
    status = 1
    try:
        os.dup2(os.open(log, os.O_WRONLY), 2)
        os.chdir(folder)
        sys.path.insert(0, folder)
        sys.argv = list(command)
        runpy.run_module(command[0], run_name="__main__", alter_sys=True)
        status = 0
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
    finally:
        os._exit(status)


if __name__ == "__main__":
    _serve()

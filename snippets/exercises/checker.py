"""Check a learner's file, in a process of its own that runs on the CPU interpreter."""

import importlib.util
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from snippets.errors import UserError
from snippets.exercises import catalog
from snippets.exercises.verdict import OutOfTime, Verdict
from snippets.running.script import interpreter_environment

SECONDS = 120.0  # of CPU, for all the cases together
# Allowed on top of that by the clock, for importing torch from a slow disk. It ends an
# answer that waits for ever without using the CPU.
PATIENCE = 120.0


def check(path: Path, seconds: float = SECONDS) -> Verdict:
    """Judge a file against the exercise that it answers."""
    source = read_source(path)
    name = catalog.answered_by(path, source).name
    for needed in ("torch", "triton"):
        if not importlib.util.find_spec(needed):
            raise ModuleNotFoundError(name=needed)
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "verdict.pickle")
        arguments = [answer, name, path.absolute(), seconds]
        try:
            child = subprocess.run(
                [sys.executable, "-Pm", __name__, *map(str, arguments)],
                env=interpreter_environment(),
                stdin=subprocess.DEVNULL,
                timeout=seconds + PATIENCE,
            )
            ended = f"Python ended with status {child.returncode}"
            problem = f"{ended} before the check was complete"
        except subprocess.TimeoutExpired as error:
            waited = f"no verdict after {error.timeout:g} s"
            problem = f"{waited}: is the file waiting for something?"
        if not answer.exists():
            return Verdict(name, str(path), source, problem=problem)
        return pickle.loads(answer.read_bytes())


def read_source(path: Path) -> str:
    """A file's text as Python would read it, with no BOM and plain line ends."""
    if not path.is_file():
        problem = "is a folder, not a file" if path.is_dir() else "does not exist"
        raise UserError(f"{path} {problem}")
    try:
        source = importlib.util.decode_source(path.read_bytes())
    except (SyntaxError, UnicodeDecodeError):
        source = None
    if source is None or "\0" in source:
        raise UserError(f"Python cannot read {path}: save it as UTF-8 text")
    return source


def check_here(name: str, path: Path, seconds: float = SECONDS) -> Verdict:
    """What the process of its own does. It must be on the CPU interpreter."""
    from snippets.exercises.judge import judge
    from snippets.running.stand_in import gpu_stand_in

    with gpu_stand_in(lambda note: None), _time_limit(seconds):
        return judge(name, read_source(path), str(path.resolve()))


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Count CPU time, so that a busy machine gives the same verdict."""

    def stop(*_: object) -> None:
        raise OutOfTime(f"not finished after {seconds:g} s, which --seconds can raise")

    before = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds, 1.0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


if __name__ == "__main__":
    destination, exercise, file, limit = sys.argv[1:]
    sys.path.append(str(Path(file).parent))  # last, so that it shadows no library
    try:
        outcome = check_here(exercise, Path(file), float(limit))
    except KeyboardInterrupt:  # the parent has it too, and says so
        sys.exit(130)
    Path(destination).write_bytes(pickle.dumps(outcome))

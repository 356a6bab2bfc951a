"""What `trace` runs, in a fork that has torch imported already."""

import pickle
import tempfile
from pathlib import Path

from snippets.compiling import forks
from snippets.running.script import checking_environment


def traced(script, *arguments):
    """The trace of a file, and what was printed to standard error."""
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "trace.pickle")
        command = "snippets.running.script", answer, script, *arguments
        status, errors = forks.run_module(*command, environment=checking_environment())
        assert status == 0, errors
        return pickle.loads(answer.read_bytes()), errors

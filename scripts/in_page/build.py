"""What one build of the site knows of the runtime. It is fetched if a page wants it."""

import functools
from pathlib import Path
from typing import Any

from scripts.in_page import packages, runtime
from scripts.in_page.trial import Trials

UNTRIED = {"failure": "there is no runtime"}


class Build:
    def __init__(self) -> None:
        self._trials = Trials()

    @functools.cached_property
    def why_missing(self) -> str:
        """Nothing, if the runtime is there."""
        try:
            packages.fetched()
        except packages.RuntimeMissingError as error:
            return str(error)
        return ""

    def reply(self, source: str, file: str) -> dict[str, Any]:
        """As `Trials.reply`. With no runtime, every script fails."""
        try:
            return UNTRIED if self.why_missing else self._trials.reply(source, file)
        except packages.RuntimeMissingError as error:
            self.why_missing = str(error)
            return UNTRIED

    def finish(self, site: Path) -> str:
        """Put the runtime into the site if it was wanted, or say why it is missing."""
        wanted, why = "why_missing" in vars(self), self.reset()
        if wanted and not why:
            runtime.install(site / runtime.FOLDER)
        return why

    def reset(self) -> str:
        self._trials.close()
        return vars(self).pop("why_missing", "")


current = Build()

"""Find where this copy of the project is published. No address is ever assumed."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

VARIABLE = "TRITON_MEASURED_REPOSITORY"
BRANCH = "main"

# A host's name, the folder in which it edits files, and its form for a new issue.
GITHUB = ("GitHub", "edit", "issues/new?title=")
HOSTS = {
    "github.com": GITHUB,
    "gitlab.com": ("GitLab", "-/edit", "-/issues/new?issue%5Btitle%5D="),
    "codeberg.org": ("Codeberg", "_edit", "issues/new?title="),
}
# What is printed in a command line must need no quotes.
PLAIN = re.compile(r"https?://[\w.-]+(:\d+)?(/[\w.~%+-]+)+", re.ASCII)


@dataclass(frozen=True)
class Repository:
    """`edit` takes a path after it and `report` a title. Some hosts have neither."""

    address: str
    host: str
    edit: str = ""
    report: str = ""

    @property
    def folder(self) -> str:
        """What `git clone` calls the copy."""
        return self.address.rpartition("/")[2]


def find(site: Path) -> Repository | None:
    """The repository of the site's sources. Raises ValueError for a bad VARIABLE."""
    if given := os.environ.get(VARIABLE):
        if not (found := parse(given)):
            # The value is left out, since it may hold a password.
            raise ValueError(f"{VARIABLE} must be like https://HOST/OWNER/NAME")
        return found
    if not (site / ".git").exists():
        return None  # an installed copy, perhaps inside someone else's repository
    server, name = (os.environ.get(f"GITHUB_{x}") for x in ("SERVER_URL", "REPOSITORY"))
    if server and name and Path(os.environ.get("GITHUB_WORKSPACE", "/")) == site:
        return parse(f"{server}/{name}", GITHUB)
    if not shutil.which("git"):
        return None
    command = ["git", "-C", str(site), "config", "--get", "remote.origin.url"]
    return parse(subprocess.run(command, capture_output=True, text=True).stdout)


def parse(remote: str, kind: tuple[str, str, str] | None = None) -> Repository | None:
    """A remote's public page, with no user, password or query. None if it has none."""
    remote = re.sub(r"^([^/:]+):(?!//)/?", r"ssh://\1/", remote.strip())
    try:
        parts = urlsplit(remote)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        return None
    if parts.scheme in ("http", "https"):
        root = f"{parts.scheme}://{host}" + (f":{port}" if port else "")
    elif host in HOSTS:
        root = f"https://{host}"
    else:
        return None  # a folder, or a name that only this machine's ssh may know
    address = root + parts.path.rstrip("/").removesuffix(".git")
    if not PLAIN.fullmatch(address):
        return None
    if not (kind := kind or HOSTS.get(host)):
        return Repository(address, host)
    name, edit, report = kind
    return Repository(
        address, name, f"{address}/{edit}/{BRANCH}/", f"{address}/{report}"
    )

"""How to get the project, from the address that the build found."""

import shlex

from scripts import repository
from scripts.directives import Page, directive
from snippets.paths import SITE


@directive
def git_clone(page: Page) -> str:
    """The commands that fetch the project, or a sentence where it has no address."""
    if not (found := repository.find(SITE)):
        return (
            "This copy of the site was built with no repository's address, so it "
            "cannot show a `git clone` line. Use the folder that it was built from."
        )
    folder = shlex.quote(found.folder)
    return f"```bash\ngit clone {found.address}\ncd {folder}\n```"

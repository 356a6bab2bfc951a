"""The error that the command prints as one line, with no traceback."""


class UserError(Exception):
    """Something that the user can mend. The message says what, and how."""


class CannotSimulateError(UserError):
    """A kernel needs a real GPU. The one argument says for what."""

    def __str__(self) -> str:
        return f"{self.args[0]} cannot be simulated: only a GPU runs it"

"""What a command says beside its answer, or in its place."""

from typing import Any, Literal

from ._records import Record, Rows


class Diagnostic(Record):
    """An error or a warning. It has a place if it is about a line of a file."""

    severity: Literal["error", "warning"]
    code: str | None
    message: str
    file: str | None
    line: int | None
    column: int | None
    rendered: str


class Message(Record):
    """What the command writes to standard error."""

    kind: Literal["status", "note", "warning", "error"]
    text: str
    diagnostics: Rows[Diagnostic]


class Error(Exception):
    """The input is refused, as by exit status 2. It reads as the command prints it."""

    def __init__(self, text: str, diagnostics: list[Diagnostic] | None = None, answer: Any = None) -> None:
        super().__init__(text)
        self.diagnostics = Rows(diagnostics or [])
        # What `check` and `fmt` have found all the same.
        self.answer = answer


class OptionError(Error, ValueError):
    """An option has a value that it cannot take, or does not go with another."""


class ModelWarning(UserWarning):
    """A command's warning: of the model, or of what its answer cannot show."""

"""Problems that the user can fix. Any other exception is a bug."""

import errno
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from attribution.records.messages import Message
from attribution.text.catalogue import topic
from hwmodel.formulas import FormulaError

if TYPE_CHECKING:
    from attribution.records.trials import Provenance


class InputError(Exception):
    """Bad input or usage. The message names the file and the cause, and is shown as it is."""

    table: "Provenance | None" = None  # its columns, where the file is a table that the user could still map

    def __init__(self, message: Message) -> None:
        super().__init__(message)
        self.message = message

    def __reduce__(self) -> tuple[Any, ...]:
        """So that it can come back from a process pool, whatever a subclass is made from."""
        return Exception.__new__, (type(self), self.message), vars(self)


class AmbiguousInput(InputError):
    """The input can be read in more than one way; setting `option` to one of `choices` settles it."""

    def __init__(self, question: Message, option: str, choices: Sequence[str] = ()) -> None:
        super().__init__(question)
        self.option, self.choices = option, list(choices)
        self.proposal: dict[str, str] = {}  # for a table's columns, all the options that would settle it as proposed


def about_file(name: str, cause: Message) -> Message:
    return Message("file.problem", file=name, cause=cause)


def cause_in(message: Message, file: str) -> Message:
    """For a place that names the file already. Plain text, as 0.1.0 stored it, begins with that name."""
    if message.code == "file.problem" and message.values["file"] == file:
        return Message("file.cause", cause=message.values["cause"])
    name, _, cause = message.values.get("text", "").partition(": ")
    return Message("file.cause", cause=cause) if name == file else message


class LeftOutWarning(UserWarning):
    """A file that was given, or that a folder holds, plays no part in the answer."""


class GuessWarning(UserWarning):
    """The answer rests on roles of columns that were only guessed."""


def os_problem(error: OSError) -> Message:
    """The system words its errors only in English, so the usual ones have entries."""
    key = errno.errorcode.get(error.errno or 0, "").lower()
    return Message(f"system.{key}") if key in topic("system") else Message.literal(error.strerror or str(error))


def formula_problem(error: FormulaError) -> Message:
    return Message(f"formula.{error.problem}", **error.values)

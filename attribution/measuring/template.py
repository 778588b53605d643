"""A command with `{name}` in it. It is cut into words before any value goes in, so a value is never more than text."""

import os
import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.records.names import find_name, suggestion
from attribution.records.values import Config, show_value

PLACE = re.compile(r"(?<!\$)\{([^{}]+)\}")
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
OPERATOR = re.compile(r"\|\|?|&&?|;|<|\d?>>?.*|&>.*")
PLAIN = re.compile(r"[\w.,+=:@-]*")  # no shell or interpreter makes a command of this
INTERPRETER = re.compile(r"(ba|da|z|k|fi|t?c)?sh|python[\d.]*|perl|ruby|node|julia|sbatch|flock|script")
SCRIPT_FLAG = re.compile(r"-[a-z]{0,2}c|-e|--eval|--command|--wrap")  # the next word is a program's text
REMOTE = {"ssh", "adb", "hdc", "su", "eval", "watch", "make"}  # they hand their arguments to a shell


@dataclass(frozen=True)
class Filled:
    environment: dict[str, str]
    arguments: list[str]

    def __str__(self) -> str:
        settings = [f"{name}={shlex.quote(value)}" for name, value in self.environment.items()]
        return " ".join([*settings, shlex.join(self.arguments)])


class Template:
    """Words such as `NAME={name}` before the program set its environment."""

    def __init__(self, command: str | Sequence[str], known: Collection[str]) -> None:
        self.words, self._known = _words(command) if isinstance(command, str) else list(map(str, command)), known
        self._settings = len(list(takewhile(ASSIGNMENT.match, self.words)))
        if self._settings == len(self.words):
            raise InputError(Message("measure.no_program", command=shlex.join(self.words)))
        self.names = {name for word in self.words for name in self._names_in(word)}

    @property
    def program(self) -> str:
        return self.words[self._settings]

    def check(self, values: Config) -> None:
        """Refuses a value that the user's own command would run as code."""
        for name in (name for word in self._interpreted() for name in self._names_in(word)):
            if not PLAIN.fullmatch(_text(values, name)):
                raise InputError(Message("measure.reaches_shell", name=name, value=_text(values, name)))

    def fill(self, values: Config) -> Filled:
        def replacement(place: re.Match[str]) -> str:
            name = find_name(place[1], self._known) if _is_name(place[1], self._known) else None
            return place[0] if name is None else _text(values, name)

        self.check(values)
        words = [PLACE.sub(replacement, word) for word in self.words]
        settings = (word.partition("=")[::2] for word in words[: self._settings])
        is_home = self.program.startswith("~/")
        program = os.path.expanduser(words[self._settings]) if is_home else words[self._settings]  # noqa: PTH111
        return Filled(dict(settings), [program, *words[self._settings + 1 :]])

    def _interpreted(self) -> list[str]:
        words = self.words[self._settings :]
        remote = next((place for place, word in enumerate(words) if word.rpartition("/")[2] in REMOTE), len(words))
        has_interpreter = any(INTERPRETER.fullmatch(word.rpartition("/")[2]) for word in words)
        scripts = [word for flag, word in pairwise(words) if has_interpreter and SCRIPT_FLAG.fullmatch(flag)]
        return [self.program, *scripts, *words[remote:]]

    def _names_in(self, word: str) -> list[str]:
        typed = [text for text in PLACE.findall(word) if _is_name(text, self._known)]
        for text in (text for text in typed if find_name(text, self._known) is None and " " not in word):
            raise InputError(Message("measure.unknown_name", name=text, hint=suggestion(text, self._known)))
        return [name for text in typed if (name := find_name(text, self._known))]


def _is_name(text: str, known: Collection[str]) -> bool:
    """Other braces, as in JSON or a script, stay as they are."""
    return text in known or text.isidentifier()


def _text(values: Config, name: str) -> str:
    return "" if values.get(name) is None else show_value(values[name])


def _words(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(Message("measure.open_quote", command=command)) from error
    unquoted = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", "_", command)
    if operator := next(filter(OPERATOR.fullmatch, unquoted.replace(";", " ; ").split()), None):
        raise InputError(Message("measure.no_shell", operator=operator))
    return words

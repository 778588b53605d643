"""argparse in the reader's language."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from attribution.records.messages import say
from attribution.text.catalogue import topic
from attribution.text.terminal import lines_of, padded

BAD_INPUT = 2
USAGE = "usage: "  # argparse indents by this many characters, so a translation is put in afterwards


class _Formatter(argparse.HelpFormatter):
    def _split_lines(self, text: str, width: int) -> list[str]:
        return lines_of(text, width)

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        return "\n".join(indent + line for line in lines_of(text, width - len(indent)))


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str | None = None, *, add_help: bool = True) -> None:
        super().__init__(prog, None, description, formatter_class=_Formatter, add_help=add_help, allow_abbrev=False)
        self.add_argument("--lang", metavar="{en,zh}", help=say("help.lang"))

    def format_help(self) -> str:
        return super().format_help().replace(USAGE, padded(say("help.usage"), len(USAGE)), 1)

    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, say("command.bad_usage", command=self.prog, cause=message) + "\n")


@contextmanager
def translating_argparse() -> Iterator[None]:
    """It passes its own words to its `_`, and Python ships no translations of them."""
    keys, usual = {words: key for key, words in topic("argparse").items()}, vars(argparse)["_"]
    vars(argparse)["_"] = lambda words: say(f"argparse.{keys[words]}") if words in keys else words
    try:
        yield
    finally:
        vars(argparse)["_"] = usual

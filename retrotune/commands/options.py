"""The options of attribution.retrospective.options, as flags."""

import argparse
from collections.abc import Iterable
from typing import Any

from attribution.records.messages import say
from attribution.retrospective.options import OPTIONS, RunOptions, help_of, restated


def add_options(parser: argparse.ArgumentParser, names: Iterable[str]) -> None:
    reading = parser.add_argument_group(say("help.reading"), say("help.reading_about"))
    for name in names:
        option = OPTIONS[name]
        how: dict[str, Any] = {"metavar": option.example or None, "choices": option.choices or None}
        how = {"action": "store_true"} if option.is_switch else how | {"action": "append" if option.joined_by else None}
        group = reading if option.field.startswith("read.") else parser
        group.add_argument(f"--{name.replace('_', '-')}", help=str(help_of(name)).replace("%", "%%"), **how)


def keywords_of(args: argparse.Namespace) -> dict[str, Any]:
    """Those that were given, as they were typed."""
    given = {name: value for name, value in vars(args).items() if name in OPTIONS and value not in (None, False)}
    return {
        name: OPTIONS[name].joined_by.join(value) if type(value) is list else value for name, value in given.items()
    }


def stated_in(args: argparse.Namespace) -> RunOptions:
    return restated(RunOptions(), keywords_of(args))

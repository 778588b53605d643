"""The command line. Commands that take files run without Django; unknown ones fall through to it."""

import gc
import io
import os
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

from attribution.records.errors import AmbiguousInput, GuessWarning, InputError, LeftOutWarning
from attribution.records.messages import Message, say, variant
from attribution.text.language import ENGLISH, language, speaking
from retrotune.environment import set_default
from retrotune.languages import language_called, locale_language
from retrotune.parser import BAD_INPUT, Parser, translating_argparse
from retrotune.threads import start_own_process

COMMANDS = ["start", "worker", "inspect", "analyze", "measure", "predict", "plan", "recommend", "shrink", "transfer"]
COMMANDS += ["compare", "roofline", "peaks", "example", "push", "backup", "restore", "recover", "test"]
BUG, INTERRUPTED = 3, 130
OBJECTS_PER_COLLECTION = 100_000
ONE_PASS = {"analyze", "compare"}  # they keep what they make until they end, so a collection frees nothing


def main() -> None:
    start_own_process()
    set_default("DJANGO_SETTINGS_MODULE", "dashboard.settings")
    # A large log or report is millions of objects that all stay alive, so looking for cycles as usual only costs.
    gc.set_threshold(0 if ONE_PASS.intersection(sys.argv[1:2]) else OBJECTS_PER_COLLECTION)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")  # a CI job's locale may have no "×" or "µ"
    status = run(sys.argv[1:])
    gc.freeze()  # or the interpreter searches them all once more as it ends
    sys.exit(status)


def run(arguments: list[str]) -> int:
    with speaking(locale_language()), translating_argparse():
        return _run_reporting(arguments)


def _run_reporting(arguments: list[str]) -> int:
    try:
        arguments = _choose_language(arguments)
        name = arguments[0] if arguments else "--help"
        if name in ("-h", "--help", "help"):
            print(_overview())
            return 0
        return _run_command(name, arguments[1:]) if name in COMMANDS else _run_django(arguments)
    except AmbiguousInput as question:
        if question.table:
            print(import_module("retrotune.commands.asking").in_full(question, question.table), file=sys.stderr)
            return BAD_INPUT
        code = variant("command.answer", choices=question.choices)
        print(say(code, question=question.message, option=question.option, choices=question.choices), file=sys.stderr)
        return BAD_INPUT
    except InputError as error:
        print(error, file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception:
        traceback.print_exc()
        return BUG


def _choose_language(arguments: list[str]) -> list[str]:
    """Before help or an error can be printed. Returns the other arguments."""
    chosen, others = Parser("retrotune", add_help=False).parse_known_args(arguments)
    words = [word.lower() for argument in others for word in argument.split("=")]
    if chosen.lang is not None:
        language.set(language_called(chosen.lang))
    elif "--json" in words or ("--export", "json") in pairwise(words):
        language.set(ENGLISH)  # a script reads the same on every machine
    return others


def _run_command(name: str, arguments: list[str]) -> int:
    command = import_module(f"retrotune.commands.{name}")
    parser = Parser(f"retrotune {name}", say(f"help.{name}"))
    command.add_arguments(parser)
    args = parser.parse_intermixed_args(arguments)
    with _naming_what_is_left_out():
        if "guess" not in args or name == "push":  # it reads no table
            return command.run(args)
        files = list(map(Path, getattr(args, "files", [])))
        return import_module("retrotune.commands.asking").run_asking(partial(command.run, args), files)


@contextmanager
def _naming_what_is_left_out() -> Iterator[None]:
    def show(message: Warning | str, category: type[Warning], *place: Any) -> None:
        print(message, file=sys.stderr) if category in (LeftOutWarning, GuessWarning) else usual(
            message, category, *place
        )

    with warnings.catch_warnings(action="default", category=LeftOutWarning):
        usual, warnings.showwarning = warnings.showwarning, show  # type: ignore[assignment]
        yield


def _run_django(arguments: list[str]) -> int:
    import django
    from django.core.management import execute_from_command_line, get_commands

    django.setup()
    if arguments[0] not in get_commands():
        raise InputError(Message("command.unknown", name=arguments[0], overview=_overview()))
    with speaking(ENGLISH):
        execute_from_command_line(["retrotune", *arguments])
    return 0


def _overview() -> Message:
    return Message("help.overview", commands=[f"  {name:<10} {say(f'help.{name}')}" for name in COMMANDS])

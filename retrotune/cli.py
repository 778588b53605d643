"""The command line. Commands that take files run without Django; unknown ones fall through to it."""

import argparse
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
from pathlib import Path
from typing import Any, NoReturn

from attribution.records.errors import AmbiguousInput, GuessWarning, InputError, LeftOutWarning
from retrotune.environment import set_default
from retrotune.threads import start_with_one_blas_thread

COMMANDS = {
    "start": "Serve the dashboard and run its worker",
    "worker": "Run one more worker, for a team's set-up",
    "inspect": "Show what Retrotune understands of a file",
    "analyze": "Say which parameter bought how much, and why",
    "measure": "Run your benchmark until the split is measured",
    "predict": "Estimate the time of configurations that were not run",
    "plan": "Write a small orthogonal plan of configurations to run first",
    "recommend": "Pick a configuration for a new shape",
    "shrink": "Cut the search space, and say what that costs",
    "transfer": "Say what carries from one device to another",
    "compare": "Compare two tuning runs, or a model's steps, optionally as a CI gate",
    "roofline": "Place kernels on a roofline",
    "peaks": "Measure this CPU's compute and memory roofs",
    "example": "Tune and measure a small kernel on this CPU",
    "push": "Upload files to a dashboard",
    "backup": "Write everything stored to one archive",
    "restore": "Load a backup into an empty installation",
    "recover": "Print a link that sets a new password for an account",
    "test": "Run the tests",
}
BAD_INPUT, BUG = 2, 3
OBJECTS_PER_COLLECTION = 100_000


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def main() -> None:
    start_with_one_blas_thread()
    set_default("DJANGO_SETTINGS_MODULE", "dashboard.settings")
    # A large log or report is millions of objects that all stay alive, so looking for cycles as usual only costs.
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # a CI job's locale may have no "×" or "µ"
    status = run(sys.argv[1:])
    gc.freeze()  # or the interpreter searches them all once more as it ends
    sys.exit(status)


def run(arguments: list[str]) -> int:
    name = arguments[0] if arguments else "--help"
    try:
        if name in ("-h", "--help", "help"):
            print(_usage())
            return 0
        return _run_command(name, arguments[1:]) if name in COMMANDS else _run_django(arguments)
    except AmbiguousInput as question:
        if question.table:
            print(import_module("retrotune.commands.asking").in_full(question, question.table), file=sys.stderr)
            return BAD_INPUT
        choices = f" (one of: {', '.join(question.choices)})" if question.choices else ""
        print(f"{question} Settle it with --{question.option}{choices}.", file=sys.stderr)
        return BAD_INPUT
    except InputError as error:
        print(error, file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception:
        traceback.print_exc()
        return BUG


def _run_command(name: str, arguments: list[str]) -> int:
    command = import_module(f"retrotune.commands.{name}")
    parser = _Parser(prog=f"retrotune {name}", description=COMMANDS[name], allow_abbrev=False)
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
        raise InputError(f"There is no command {arguments[0]!r}.\n\n{_usage()}")
    execute_from_command_line(["retrotune", *arguments])
    return 0


def _usage() -> str:
    lines = [f"  {name:<10} {summary}" for name, summary in COMMANDS.items()]
    return "\n".join(["Usage: retrotune COMMAND [--help]", "", *lines, "", "Django's own commands work too."])

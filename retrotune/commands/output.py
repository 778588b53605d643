"""What commands print."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attribution.records.codec import encode_in_words, versioned
from attribution.records.csv_text import as_saved
from attribution.records.errors import InputError, os_problem
from attribution.records.messages import Message, say
from retrotune.results.base import Result

if TYPE_CHECKING:
    from retrotune.results.analysis import AnalysisResult


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help=say("help.json"))


def add_page_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--html", type=Path, metavar="OUT", help=say("help.html"))
    parser.add_argument("--markdown", type=Path, metavar="OUT", help=say("help.markdown"))


def write_pages(result: "AnalysisResult", args: argparse.Namespace, inputs: Sequence[str | Path]) -> None:
    for path, write in ((args.markdown, result.to_markdown), (args.html, result.to_html)):
        if path:
            write_file(path, write(), inputs)


def print_json(fields: dict[str, Any]) -> None:
    """NaN and infinity become null."""
    sys.stdout.write(encode_in_words(versioned(fields)).decode() + "\n")


def print_result(result: Result, args: argparse.Namespace) -> None:
    if args.json:
        print_json(result.json_fields())
    else:
        print(result)


def write_file(path: Path, text: str, inputs: Iterable[str | Path] = ()) -> None:
    """Refuses to write over one of the command's own inputs."""
    if any(path.resolve() == Path(given).resolve() for given in inputs):
        raise InputError(Message("command.is_input", file=str(path)))
    try:
        path.write_text(as_saved(path.name, text), encoding="utf-8")
    except OSError as error:
        raise InputError(Message("command.cannot_write", file=str(path), cause=os_problem(error))) from error

"""What commands print."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attribution.records.codec import encode_in_words, versioned
from attribution.records.errors import InputError
from retrotune.results.base import Result

if TYPE_CHECKING:
    from retrotune.results.analysis import AnalysisResult


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_page_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--html", type=Path, metavar="OUT", help="write the page as one file that works offline")
    parser.add_argument("--markdown", type=Path, metavar="OUT", help="write the report as Markdown")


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
        raise InputError(f"{path}: this is one of the input files. Choose another name for the output.")
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from error

"""`measure`: run the experiments, and turn an estimate into a measurement."""

import argparse
import shutil
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from attribution.records.messages import say
from attribution.retrospective.options import ReportKeywords, options_in
from attribution.text.terminal import lines_of
from retrotune.commands.options import add_options, keywords_of
from retrotune.commands.output import add_json_option, add_page_options, print_result, write_pages
from retrotune.measuring import UNSAVED, USUAL_BUDGET, USUAL_TIMEOUT_S, measure
from retrotune.results.measurement import MeasureResult

INTERRUPTED = 130
LOGGED_EVERY = 8  # runs to a line, where standard error is no terminal
OWN: dict[str, dict[str, Any]] = {
    "run": {"required": True, "metavar": "'CMD {block_m}'"},
    "target": {"metavar": "a=1,b=2"},
    "out": {"type": Path, "default": UNSAVED, "metavar": "CSV"},
    "budget": {"type": int, "metavar": "N"},
    "minutes": {"type": float, "metavar": "N"},
    "warm_up": {"type": int, "default": 0, "metavar": "N"},
    "build": {"metavar": "'CMD {block_m}'"},
    "pattern": {"metavar": "REGEX"},
    "run_unit": {"metavar": "UNIT"},
    "wall": {"action": "store_true"},
    "timeout": {"type": float, "metavar": "SECONDS"},
    "dry_run": {"action": "store_true"},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help=say("help.measure_files"))
    parser.add_argument("--for", dest="for_", metavar="M=16,N=4096", help=say("help.measure_for"))
    defaults = {"out": UNSAVED, "budget": USUAL_BUDGET, "timeout": USUAL_TIMEOUT_S}
    for name, how in OWN.items():
        parser.add_argument(f"--{name.replace('_', '-')}", help=say(f"help.measure_{name}", **defaults), **how)
    add_page_options(parser)
    add_json_option(parser)
    add_options(parser, options_in(ReportKeywords))


def run(args: argparse.Namespace) -> int:
    own = {name: getattr(args, name) for name in OWN}
    keywords = {name: value for name, value in keywords_of(args).items() if name not in OWN}
    with stopping_cleanly(), progress_shown() as progress:
        result = measure(args.files or None, for_=args.for_, progress=progress, **own, **keywords)
    if not isinstance(result, MeasureResult):
        print_result(result, args)
        return 0
    write_pages(result, args, [*args.files, args.out])
    print_result(result, args)
    sys.stdout.flush()
    print(say(f"measure.ended_{result.ending}", count=result.runs, file=str(args.out)), file=sys.stderr)
    return INTERRUPTED if result.ending == "interrupted" else 0


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """A closed terminal or a job's time limit ends the benchmark too, as Ctrl-C does. Under nohup it goes on."""
    endings = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]
    for number in endings:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in endings:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def progress_shown() -> Iterator[Callable[[str], None]]:
    """It is drawn only between runs, so that it takes nothing from them."""
    is_terminal, runs = sys.stderr.isatty(), count(1)

    def show(line: str) -> None:
        if is_terminal:
            print(
                f"\r\x1b[K{lines_of(line, shutil.get_terminal_size().columns - 1)[0]}",
                end="",
                file=sys.stderr,
                flush=True,
            )
        elif next(runs) % LOGGED_EVERY == 0:
            print(line, file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        print("\r\x1b[K" * is_terminal, end="", file=sys.stderr, flush=True)

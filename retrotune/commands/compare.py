"""`compare`: two tuners' logs, or the steps of a whole model, optionally as a gate in CI."""

import argparse
from pathlib import Path

from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.retrospective.options import OPTIONS
from retrotune.commands.options import add_options, keywords_of
from retrotune.commands.output import add_json_option, print_result, write_file
from retrotune.functions import compare

GATE_FAILED = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    steps = "two tuners' logs, old and then new; or a profile or folder for each step; or a table of steps"
    parser.add_argument("steps", nargs="+", metavar="STEP", help=steps)
    parser.add_argument("--old-toolchain", metavar="'Triton 3.5'", help="the old log's; --toolchain is the new one's")
    parser.add_argument(
        "--next", type=Path, metavar="CSV", help="write the runs that would settle a comparison of logs"
    )
    parser.add_argument("--latency", metavar="CSV", help="rows of a step's name and its unprofiled ms")
    parser.add_argument("--markdown", type=Path, metavar="OUT", help="write a summary for a pull request")
    parser.add_argument("--html", type=Path, metavar="OUT", help="write the page as one file that works offline")
    add_json_option(parser)
    add_options(parser, OPTIONS)


def run(args: argparse.Namespace) -> int:
    result = compare(args.steps, latency=args.latency, old_toolchain=args.old_toolchain, **keywords_of(args))
    if args.next and not hasattr(result, "to_run_sheet"):
        raise InputError(Message("compare.only_for_logs", name="next"))
    for path, method in ((args.markdown, "to_markdown"), (args.html, "to_html"), (args.next, "to_run_sheet")):
        if path:
            write_file(path, getattr(result, method)(), [*args.steps, *filter(None, [args.latency])])
    print_result(result, args)
    return 0 if result.passed else GATE_FAILED

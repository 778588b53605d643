"""`compare`: two tuners' logs, or the steps of a whole model, optionally as a gate in CI."""

import argparse
from pathlib import Path

from attribution.records.errors import InputError
from attribution.records.messages import Message, say
from attribution.retrospective.options import OPTIONS
from retrotune.commands.options import add_options, keywords_of
from retrotune.commands.output import add_json_option, print_result, write_file
from retrotune.functions import compare

GATE_FAILED = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    steps = say("help.compare_steps")
    parser.add_argument("steps", nargs="+", metavar="STEP", help=steps)
    parser.add_argument("--old-toolchain", metavar="'Triton 3.5'", help=say("help.compare_old_toolchain"))
    parser.add_argument("--only-shared", action="store_true", help=say("help.compare_only_shared"))
    parser.add_argument("--next", type=Path, metavar="CSV", help=say("help.compare_next"))
    parser.add_argument("--latency", metavar="CSV", help=say("help.compare_latency"))
    parser.add_argument("--markdown", type=Path, metavar="OUT", help=say("help.compare_markdown"))
    parser.add_argument("--html", type=Path, metavar="OUT", help=say("help.html"))
    add_json_option(parser)
    add_options(parser, OPTIONS)


def run(args: argparse.Namespace) -> int:
    result = compare(
        args.steps,
        latency=args.latency,
        old_toolchain=args.old_toolchain,
        only_shared=args.only_shared,
        **keywords_of(args),
    )
    if args.next and not hasattr(result, "to_run_sheet"):
        raise InputError(Message("compare.only_for_logs", name="next"))
    for path, method in ((args.markdown, "to_markdown"), (args.html, "to_html"), (args.next, "to_run_sheet")):
        if path:
            write_file(path, getattr(result, method)(), [*args.steps, *filter(None, [args.latency])])
    print_result(result, args)
    return 0 if result.passed else GATE_FAILED

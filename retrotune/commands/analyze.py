"""`analyze`: how much each parameter contributed, and why."""

import argparse
import json
from pathlib import Path

from attribution.records.messages import say
from attribution.retrospective.options import ReportKeywords, options_in
from retrotune.commands.options import add_options, keywords_of
from retrotune.commands.output import add_json_option, add_page_options, print_result, write_file, write_pages
from retrotune.functions import analyze

ATTACHED = {"before": "PROFILE", "after": "PROFILE", "counters": "PROFILE", "configs": "CSV", "ceilings": "FILE"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=say("help.logs"))
    parser.add_argument("--for", dest="for_", metavar="M=16,N=4096", help=say("help.analyze_for"))
    add_page_options(parser)
    parser.add_argument("--next-runs", type=Path, metavar="CSV", help=say("help.analyze_next_runs"))
    parser.add_argument("--enqueue", type=Path, metavar="JSON", help=say("help.analyze_enqueue"))
    add_json_option(parser)
    add_options(parser, options_in(ReportKeywords))
    group = parser.add_argument_group(say("help.analyze_profiles"))
    for name, example in ATTACHED.items():
        group.add_argument(f"--{name}", metavar=example, help=say(f"help.analyze_{name}"))


def run(args: argparse.Namespace) -> int:
    attached = {name: getattr(args, name) for name in ATTACHED}
    result = analyze(args.files, for_=args.for_, **attached, **keywords_of(args))
    inputs = [*args.files, *filter(None, attached.values())]
    write_pages(result, args, inputs)
    if args.next_runs:
        write_file(args.next_runs, result.to_run_sheet(), inputs)
    if args.enqueue:
        write_file(args.enqueue, json.dumps(result.trials_to_enqueue(), indent=2) + "\n", inputs)
    print_result(result, args)
    return 0

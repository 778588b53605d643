"""`plan`: a small orthogonal set of configurations to run first."""

import argparse
import sys
from pathlib import Path

from attribution.experiments.plan import USUAL_RUNS, make_plan, parse_ranges
from attribution.experiments.run_sheet import plan_sheet
from attribution.records.messages import say
from attribution.records.typed import parse_assignments
from retrotune.commands.output import add_json_option, print_json, write_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ranges", nargs="+", metavar="NAME=A,B", help=say("help.plan_ranges"))
    parser.add_argument(
        "--runs", type=int, default=USUAL_RUNS, metavar="N", help=say("help.plan_runs", default=USUAL_RUNS)
    )
    parser.add_argument("--set", action="append", default=[], metavar="M=512", help=say("help.plan_set"))
    parser.add_argument("--out", type=Path, metavar="CSV", help=say("help.plan_out"))
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    plan = make_plan(parse_ranges(args.ranges), args.runs)
    sheet = plan_sheet(plan.configs, parse_assignments(",".join(args.set)))
    if args.out:
        write_file(args.out, sheet)
    if args.json:
        print_json(plan._asdict() | {"text": plan.text})
    else:
        print(say("command.fill_in_plan", plan=plan.text), file=sys.stderr)
        print("" if args.out else sheet, end="")
    return 0

"""`analyze`: which parameter bought how much, and why."""

import argparse
from typing import Any

from msgspec.structs import asdict

from attribution.options import AnalysisOptions
from attribution.report import build_report
from attribution.results import Retrospective, WorkloadDetail
from dashboard.commands.inputs import add_read_options, parse_assignments, read_trials
from dashboard.commands.output import add_json_option, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="tuner logs; several merge into one run")
    parser.add_argument("--baseline", metavar="a=1,b=2", help="the configuration before tuning")
    parser.add_argument("--for", dest="only", metavar="M=16,N=4096", help="report on this shape only")
    add_json_option(parser)
    add_read_options(parser)


def run(args: argparse.Namespace) -> int:
    baseline, only = (parse_assignments(text) if text else None for text in (args.baseline, args.only))
    report = build_report(read_trials(args), AnalysisOptions(baseline, only=only))
    print_json(_as_json(report))
    return 0


def _as_json(report: Retrospective) -> dict[str, Any]:
    workloads = [_workload_json(detail) for detail in report.workloads]
    return {"headline": report.summary.headline, "workloads": workloads, "findings": report.findings}


def _workload_json(detail: WorkloadDetail) -> dict[str, Any]:
    fields = asdict(detail) | detail.why.contract_fields()
    del fields["findings"], fields["index"]
    return fields

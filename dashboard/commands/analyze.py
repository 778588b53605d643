"""`analyze`: which parameter bought how much, and why."""

import argparse
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from attribution.options import AnalysisOptions
from attribution.report import build_report
from attribution.results import Retrospective, WorkloadDetail
from dashboard.commands.attachments import add_hardware_options, hardware_inputs
from dashboard.commands.inputs import add_read_options, parse_assignments, read_trials
from dashboard.commands.output import add_json_option, print_json, write_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="tuner logs; several merge into one run")
    parser.add_argument("--baseline", metavar="a=1,b=2", help="the configuration before tuning")
    parser.add_argument("--for", dest="only", metavar="M=16,N=4096", help="report on this shape only")
    parser.add_argument("--html", type=Path, metavar="OUT", help="write the page as one file that works offline")
    parser.add_argument("--markdown", type=Path, metavar="OUT", help="write the report as Markdown")
    add_json_option(parser)
    add_read_options(parser)
    add_hardware_options(parser)


def run(args: argparse.Namespace) -> int:
    baseline, only = (parse_assignments(text) if text else None for text in (args.baseline, args.only))
    trials = read_trials(args)
    report = build_report(trials, AnalysisOptions(baseline, only=only, hardware=hardware_inputs(args, only)))
    _export(report, args)
    if args.json:
        print_json(_as_json(report))
    else:
        from dashboard.reports.terminal import terminal_text

        print(terminal_text(report))
    return 0


def _export(report: Retrospective, args: argparse.Namespace) -> None:
    if not (args.html or args.markdown):
        return
    from dashboard.reports.export import Excerpt, as_markdown

    excerpt = Excerpt.of(report, ", ".join(Path(file).name for file in args.files))
    if args.markdown:
        write_file(args.markdown, as_markdown(excerpt), args.files)
    if args.html:
        from dashboard.reports.html_export import as_html

        write_file(args.html, as_html(excerpt), args.files)


def _as_json(report: Retrospective) -> dict[str, Any]:
    workloads = [workload_json(detail) for detail in report.workloads]
    return {"headline": report.summary.headline, "workloads": workloads, "findings": report.findings}


def workload_json(detail: WorkloadDetail) -> dict[str, Any]:
    fields = asdict(detail) | detail.why.contract_fields()
    del fields["findings"], fields["index"]
    return fields

"""Show what Retrotune understands of a file."""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attribution.readers.files import Records, folder_for, read_records
from attribution.readers.mapping.questions import (
    MAPPING_FILE,
    Mappings,
    checked,
    guess_note,
    mapping_of,
    save_in,
    saved_in,
)
from attribution.readers.merging.merge import merge_trials
from attribution.readers.options import ReadOptions, layered
from attribution.readers.summary import summarise
from attribution.records.errors import InputError
from attribution.records.messages import Message, say
from attribution.records.trials import Trials
from attribution.retrospective.options import LogKeywords, options_in
from attribution.text import figures
from retrotune.commands.options import add_options, stated_in
from retrotune.commands.output import add_json_option, print_json

ROLE_TITLES = {
    "repeat": "Repeats",
    "status": "Status",
    "baseline": "Baseline",
    "cost": "Cost",
    "counter": "Counters",
    "outcome": "Outcomes",
    "label": "Labels",
    "ignored": "Not used",
}
LIST_TITLES = {"operators": "Operator", "dtypes": "Data type", "devices": "Device", "shape": "Shape"}
MOST_NAMES = 24


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="a log or profile, or a folder or archive of them"
    )
    add_options(parser, options_in(LogKeywords))
    parser.add_argument(
        "--save", action="store_true", help=f"keep the columns' roles in {MAPPING_FILE} beside the logs"
    )
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    stated = stated_in(args).read
    records = read_records(args.files, stated)
    guessed = checked([(name, record) for name, record in records if isinstance(record, Trials)])
    if args.save:
        _save(args.files, records, stated)
    summaries = [{"file": name, **summarise(record)} for name, record in records]
    logs = [record for _, record in records if isinstance(record, Trials)]
    merged = [{"file": "All logs together", **summarise(merge_trials(logs))}] if len(logs) > 1 else []
    if args.json:
        print_json((merged or summaries)[0] | ({"files": summaries} if len(summaries) > 1 else {}))
    else:
        print("\n\n".join(_described(summary) for summary in summaries + merged))
        if guessed and not args.save:
            print(f"\n{guess_note(guessed)}")
    return 0


def _save(files: list[Path], records: Records, stated: ReadOptions) -> None:
    by_folder: dict[Path, Mappings] = defaultdict(dict)
    for name, record in records:
        if isinstance(record, Trials) and (header := record.provenance.fingerprint):
            folder = folder_for(name, files)
            earlier = saved_in(folder).get(header, ReadOptions()) if header not in by_folder[folder] else stated
            by_folder[folder].setdefault(header, mapping_of(record.provenance, layered(earlier, stated)))
    if not by_folder:
        raise InputError(Message("ask.nothing_to_save"))
    for folder, mappings in by_folder.items():
        print(say("ask.saved", file=str(save_in(folder, mappings))), file=sys.stderr)


def _described(summary: dict[str, Any]) -> str:
    lines = [f"  {title:<11} {text}" for title, text in _facts(summary) if text]
    return "\n".join([f"{summary['file']} ({summary['format']})", *lines])


def _facts(summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield from {"trials": _trial_facts, "profile": _profile_facts}.get(summary["kind"], _other_facts)(summary)
    yield from (("Note", str(note)) for note in summary.get("notes", []))


def _trial_facts(summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    workloads = figures.count(summary["workloads"], "workload")
    yield "Trials", f"{summary['trials']:,} on {workloads}, {summary['failed']:,} failed"
    if summary["best_rate"]:
        yield "Best", f"{figures.number(summary['best_rate'])} {summary['unit']}"
    elif summary["best_us"]:
        yield "Best time", figures.duration(summary["best_us"])
    times = (
        _listed([column["name"] for column in summary["columns"] if column["role"] == "time"]) or summary["time_column"]
    )
    yield "Time", f"{times}, in {summary['unit']}" if times and summary["unit"] else ""
    yield from ((title, _listed(summary[key])) for key, title in LIST_TITLES.items())
    yield "Parameters", _listed(summary["params"]) or "none"
    for role, title in ROLE_TITLES.items():
        yield title, _listed([column["name"] for column in summary["columns"] if column["role"] == role])


def _profile_facts(summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Launches", f"{summary['launches']:,} of {figures.count(summary['kernels'], 'kernel')}"
    yield "Total time", figures.duration(summary["total_us"])
    yield "Iterations", str(summary["iterations"] or "")
    yield "Device", _listed(summary["devices"])
    yield "Counters", _listed(summary["counters"])


def _other_facts(summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Holds", summary["kind"]
    for key, value in summary.items():
        if key not in ("file", "format", "kind", "notes"):
            yield key.replace("_", " ").capitalize(), _shown(value)


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return _listed([f"{name} {_shown(item)}" for name, item in value.items()])
    if isinstance(value, list):
        return _listed([_shown(item) for item in value])
    return figures.number(value) if isinstance(value, float) else str(value or "")


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMES:,} more" if len(names) > MOST_NAMES else ""
    return ", ".join(names[:MOST_NAMES]) + more

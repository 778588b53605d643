"""A journey's records in its report."""

from pathlib import Path
from typing import TypeVar

from django.http import Http404

from attribution.journey.report import (
    Comparison,
    Journey,
    JourneySummary,
    StepProfile,
    comparison_key,
    profile_key,
    told_pairs,
)
from attribution.records.codec import decode, encode
from dashboard.runs.models import Report

Detail = TypeVar("Detail")


def save_details(report: Report, journey: Journey) -> None:
    _path(report, "any").parent.mkdir(parents=True)
    for key, detail in journey.details().items():
        _path(report, key).write_bytes(encode(detail))


def summary_of(report: Report) -> JourneySummary:
    if report.kind != Report.Kind.JOURNEY:
        raise Http404
    return decode(report.summary, JourneySummary)


def comparison_of(report: Report, before: int, after: int) -> Comparison | None:
    return _load(report, comparison_key(before, after), Comparison)


def profile_of(report: Report, step: int) -> StepProfile | None:
    return _load(report, profile_key(step), StepProfile)


def excerpt_of(report: Report) -> Journey:
    """The summary with the details that an export shows."""
    summary = summary_of(report)
    pairs = {pair: held for pair in told_pairs(summary) if (held := comparison_of(report, *pair))}
    last = profile_of(report, len(summary.steps) - 1)
    return Journey(summary, pairs, [last] if last else [])


def _load(report: Report, key: str, kind: type[Detail]) -> Detail | None:
    path = _path(report, key)
    return decode(path.read_bytes(), kind) if path.is_file() else None


def _path(report: Report, key: str) -> Path:
    return report.folder / "details" / f"{key}.json"

"""A stored journey's records."""

import msgspec
from django.http import Http404

from attribution.journey.results import Comparison, JourneySummary, StepProfile, comparison_key, profile_key
from dashboard.runs.models import Report


def summary_of(report: Report) -> JourneySummary:
    return msgspec.json.decode(report.summary, type=JourneySummary)


def comparison_of(report: Report, before: int, after: int) -> Comparison:
    path = report.folder / "details" / f"{comparison_key(before, after)}.json"
    if not path.exists():
        raise Http404
    return msgspec.json.decode(path.read_bytes(), type=Comparison)


def profile_of(report: Report, step: int) -> StepProfile | None:
    path = report.folder / "details" / f"{profile_key(step)}.json"
    return msgspec.json.decode(path.read_bytes(), type=StepProfile) if path.exists() else None

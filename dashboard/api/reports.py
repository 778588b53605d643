"""A stored report in the form that the command line prints."""

from itertools import pairwise
from typing import Any

from django.conf import settings

from attribution.journey.json_output import journey_json
from attribution.journey.report import Journey
from attribution.records.codec import versioned
from attribution.retrospective.json_output import retrospective_json
from attribution.retrospective.report import Retrospective
from dashboard.comparisons import stored as comparisons
from dashboard.reports import stored as retrospectives
from dashboard.runs import stored_journey as journeys
from dashboard.runs.models import Report
from dashboard.runs.stored_details import decoded


def report_json(report: Report, offset: int, limit: int) -> dict[str, Any]:
    paged = _comparison if report.kind == Report.Kind.COMPARISON else _retrospective
    body = _journey(report) if report.kind == Report.Kind.JOURNEY else paged(report, offset, limit)
    url = settings.SITE_URL + report.get_absolute_url()
    return versioned({"id": report.id, "url": url, "kind": report.kind, **body})


def _retrospective(report: Report, offset: int, limit: int) -> dict[str, Any]:
    summary = retrospectives.summary_of(report)
    page = report.workloads.filter(position__gte=offset, position__lt=offset + limit).order_by("position")
    excerpt = Retrospective(summary, list(decoded(page)))
    return retrospective_json(excerpt) | {"workload_count": report.workload_count}


def _comparison(report: Report, offset: int, limit: int) -> dict[str, Any]:
    return comparisons.excerpt_of(report, offset, limit).json_fields() | {"workload_count": report.workload_count}


def _journey(report: Report) -> dict[str, Any]:
    summary = journeys.summary_of(report)
    steps = range(len(summary.steps))
    neighbours = {pair: held for pair in pairwise(steps) if (held := journeys.comparison_of(report, *pair))}
    last = journeys.profile_of(report, steps[-1])
    return journey_json(Journey(summary, neighbours, [last] if last else []))

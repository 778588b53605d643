"""The journey's page, charts and downloads. All are read-only, and work under a share link too."""

import re
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.html import format_html_join

from attribution.journey.report import LONG, JourneySummary
from attribution.records.csv_text import to_csv
from dashboard.charts import journey as charts
from dashboard.charts.base import Chart
from dashboard.charts.responses import chart_response
from dashboard.jobs.queue import Progress
from dashboard.journeys import context, text
from dashboard.journeys.links import add_operator_links
from dashboard.reports.scope import ReportScope, Route
from dashboard.runs import stored_journey as stored
from dashboard.runs.models import Report
from dashboard.site.downloads import download

CHART_NAME = re.compile(r"progress|parts-(?P<before>\d{1,6})-(?P<after>\d{1,6})|roofline-(?P<step>\d{1,6})")
CHANGE_FIELDS = [
    "kind",
    "label",
    "before_us",
    "after_us",
    "delta_us",
    "before_launches",
    "after_launches",
    "matched_by",
]
STEP_FIELDS = ["title", "step_us", "step_basis", "kernel_us", "iterations", "device", "regression", "note"]


def page(request: HttpRequest, scope: ReportScope) -> HttpResponse:
    summary = stored.summary_of(scope.report)
    positions = range(len(summary.steps))
    listed = Paginator(positions[::-1] if len(positions) > LONG else positions, context.STEPS_SHOWN)
    steps = listed.get_page(request.GET.get("page"))
    shown = context.overview_context(summary, scope.base_url, list(steps)) | {"scope": scope, "page": steps}
    return render(
        request, "journeys/page.html", shown | _comparison(request, scope, summary) | _alone(request, scope, summary)
    )


def html_file(report: Report, shape: str, progress: Progress) -> str:
    return context.as_html(stored.excerpt_of(report), report.title)


def export_markdown(request: HttpRequest, scope: ReportScope) -> HttpResponseBase:
    title = scope.report.title
    return download(text.as_markdown(stored.excerpt_of(scope.report), title), title, "md", "text/markdown")


def chart_json(request: HttpRequest, scope: ReportScope, name: str) -> HttpResponse:
    return chart_response(_chart(scope.report, name), "json", name, f"{scope.report.id}:{name[:40]}")


def chart_csv(request: HttpRequest, scope: ReportScope, name: str) -> HttpResponseBase:
    return chart_response(_chart(scope.report, name), "csv", f"{scope.report.title} {name}")


def steps_csv(request: HttpRequest, scope: ReportScope) -> HttpResponseBase:
    steps = stored.summary_of(scope.report).steps
    readings = list(dict.fromkeys(name for step in steps for name in step.readings))
    rows = [[*(getattr(step, name) for name in STEP_FIELDS), *map(step.readings.get, readings)] for step in steps]
    return download(to_csv([*STEP_FIELDS, *readings], rows), f"{scope.report.title} steps", "csv", "text/csv")


def changes_csv(request: HttpRequest, scope: ReportScope) -> HttpResponseBase:
    pair = stored.comparison_of(scope.report, *chosen_pair(request.GET, stored.summary_of(scope.report)))
    if pair is None:
        raise Http404
    rows = [
        [*(getattr(row, name) for name in CHANGE_FIELDS), "\n".join(row.before), "\n".join(row.after)]
        for row in pair.changes
    ]
    return download(
        to_csv([*CHANGE_FIELDS, "before", "after"], rows), f"{scope.report.title} changes", "csv", "text/csv"
    )


def chosen_pair(query: Any, summary: JourneySummary) -> tuple[int, int]:
    """Earlier step first."""
    before, after = sorted(_chosen(query, summary))
    return before, after


def _chosen(query: Any, summary: JourneySummary) -> tuple[int, int]:
    """A short journey opens on its whole way, and a history on its latest change."""
    last = len(summary.steps) - 1
    return _position(query, "from", summary, last - 1 if last >= LONG else 0), _position(query, "to", summary, last)


def _position(query: Any, name: str, summary: JourneySummary, otherwise: int) -> int:
    given = query.get(name, "")
    return int(given) if re.fullmatch(r"[0-9]{1,6}", given) and int(given) < len(summary.steps) else otherwise


def _comparison(request: HttpRequest, scope: ReportScope, summary: JourneySummary) -> dict[str, Any]:
    """The lists keep what was chosen, even the later step first: the other list may be changed next."""
    before, after = _chosen(request.GET, summary)
    pair = stored.comparison_of(scope.report, *chosen_pair(request.GET, summary))
    return {
        "before": before,
        "after": after,
        "before_options": _options(summary, before),
        "after_options": _options(summary, after),
        "comparison": pair and context.pair_context(summary, pair, scope.base_url),
    }


def _alone(request: HttpRequest, scope: ReportScope, summary: JourneySummary) -> dict[str, Any]:
    profiled = [position for position, step in enumerate(summary.steps) if step.kernel_us or not step.times_us]
    position = _position(request.GET, "step", summary, max(profiled, default=0))
    profile = stored.profile_of(scope.report, position)
    alone = profile and context.profile_context(summary, profile, scope.base_url)
    if alone and not scope.shared:
        add_operator_links(scope.report.team_id, [*alone["rows"], *alone["to_tune"]])
    return {"alone": alone, "position": position, "step_options": _options(summary, position)}


def _options(summary: JourneySummary, chosen: int) -> str:
    """A template's loop is too slow for three lists of hundreds."""
    rows = ((position, " selected" * (position == chosen), step.title) for position, step in enumerate(summary.steps))
    return format_html_join("", '<option value="{}"{}>{}</option>', rows)


def _chart(report: Report, name: str) -> Chart:
    summary, parts, chart = stored.summary_of(report), CHART_NAME.fullmatch(name), None
    if parts and parts["step"]:
        profile = stored.profile_of(report, int(parts["step"]))
        chart = charts.operators(profile) if profile else None
    elif parts and parts["before"]:
        pair = stored.comparison_of(report, int(parts["before"]), int(parts["after"]))
        chart = charts.parts(summary, pair) if pair else None
    elif parts:
        chart = context.progress_chart(summary)
    if chart is None:
        raise Http404
    return chart


ROUTES: list[Route] = [
    ("steps.csv", steps_csv, "journey-steps-csv"),
    ("changes.csv", changes_csv, "journey-changes-csv"),
    ("journey/<slug:name>.json", chart_json, "journey-chart-json"),
    ("journey/<slug:name>.csv", chart_csv, "journey-chart-csv"),
]

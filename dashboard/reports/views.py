"""The retrospective's page, its charts, its other shapes and its exports."""

import json
from functools import partial
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from attribution.records.csv_text import to_csv
from attribution.records.messages import Message
from attribution.records.store import load_trials
from attribution.retrospective.report import Summary, WorkloadDetail
from attribution.timing.timeline import Timeline
from dashboard.charts.base import Chart
from dashboard.charts.order import order_chart
from dashboard.charts.responses import chart_response, drawn
from dashboard.jobs.queue import Progress
from dashboard.reports import export, stored, trial_views
from dashboard.reports.charts import ORDER, chart_named
from dashboard.reports.context import workload_context
from dashboard.reports.heatmap import heatmap, shapes_csv
from dashboard.reports.html_export import as_html
from dashboard.reports.scope import ReportScope
from dashboard.reports.tables import short_label
from dashboard.runs.forms import BaselineForm
from dashboard.runs.models import Report
from dashboard.runs.stored_details import decoded, details_by_id
from dashboard.runs.trial_table import load_table
from dashboard.site.downloads import download

SHAPES_ON_PAGE, SHAPES_IN_LIST, SHAPES_IN_SWITCHER = 24, 50, 30


def page(request: HttpRequest, scope: ReportScope) -> HttpResponse:
    report, summary = scope.report, stored.summary_of(scope.report)
    detail = _chosen(report, request.GET.get("shape", ""), summary)
    context = workload_context(summary, detail, scope.base_url) | {"scope": scope}
    context |= {"trials": trial_views.preview(scope, summary, detail), **_baseline_picker(scope, summary, detail)}
    if summary.workloads > 1:
        context |= _other_shapes(report, summary, detail)
    return render(request, "reports/page.html", context)


def switcher(request: HttpRequest, scope: ReportScope) -> HttpResponse:
    summary = stored.summary_of(scope.report)
    found = list(decoded(stored.search(scope.report, request.GET.get("q", ""))[: SHAPES_IN_SWITCHER + 1]))
    choices = _choices(summary, found[:SHAPES_IN_SWITCHER], len(found) > SHAPES_IN_SWITCHER)
    return render(request, "reports/_shape_choices.html", {"scope": scope, **choices})


def shapes(request: HttpRequest, scope: ReportScope) -> HttpResponse:
    summary, words, sort = stored.summary_of(scope.report), request.GET.get("q", ""), request.GET.get("sort", "")
    ids = stored.search(scope.report, words, sort).values_list("id", flat=True)
    found = Paginator(ids, SHAPES_IN_LIST).get_page(request.GET.get("page"))
    table = heatmap(summary, details_by_id(list(found)), is_searched=found.paginator.count < summary.workloads)
    context = {"heatmap": table, "page": found, "q": words, "sort": sort}
    return render(request, "reports/shapes.html", context | {"scope": scope, "summary": summary})


def shapes_as_csv(request: HttpRequest, scope: ReportScope) -> HttpResponse:
    details = decoded(stored.search(scope.report, request.GET.get("q", ""), request.GET.get("sort", "")))
    text = to_csv(*shapes_csv(stored.summary_of(scope.report), details))
    return download(text, f"{scope.report.title} shapes", "csv", "text/csv")


def chart_json(request: HttpRequest, scope: ReportScope, key: str, name: str) -> HttpResponse:
    return _chart(scope.report, key, name, "json")


def chart_csv(request: HttpRequest, scope: ReportScope, key: str, name: str) -> HttpResponse:
    return _chart(scope.report, key, name, "csv")


def html_file(report: Report, shape: str, progress: Progress) -> str:
    def drawing(share: float) -> None:
        progress(share, Message("job.drawing"))

    return as_html(_excerpt(report, shape), partial(_drawn, report), drawing)


def export_markdown(request: HttpRequest, scope: ReportScope) -> HttpResponse:
    excerpt = _excerpt(scope.report, request.GET.get("shape", ""))
    return download(export.as_markdown(excerpt), scope.report.title, "md", "text/markdown")


def _chosen(report: Report, shape: str, summary: Summary) -> WorkloadDetail:
    return stored.detail_of(report, stored.key_in(report, shape) or summary.featured)


def _baseline_picker(scope: ReportScope, summary: Summary, detail: WorkloadDetail) -> dict[str, Any]:
    """Only on the current report, since that is the one whose parameters the answer is read against."""
    is_current = scope.can_edit and scope.report.id == scope.report.run.current_report_id
    has_baseline = detail.baseline and detail.baseline.params
    if not (is_current and summary.can_split and detail.best and detail.configs > 1) or has_baseline:
        return {}
    form = BaselineForm(load_trials(scope.report.folder / "trials").params, {})
    return {"baseline_fields": form.fields_for(detail.param_names), "offers": _offers(summary, detail)}


def _offers(summary: Summary, detail: WorkloadDetail) -> list[dict[str, Any]]:
    """Those that could be this workload's: a log may hold several operators."""
    return [
        {"label": offer.label, "shown": summary.varying(offer.params), "json": json.dumps(offer.params)}
        for offer in summary.baseline_offers
        if set(offer.params) <= detail.param_names
    ]


def _other_shapes(report: Report, summary: Summary, detail: WorkloadDetail) -> dict[str, Any]:
    """The shapes around this one."""
    first = detail.index // SHAPES_ON_PAGE * SHAPES_ON_PAGE
    nearby = report.workloads.filter(position__range=(first - 1, first + SHAPES_ON_PAGE)).order_by("position")
    details = {one.index: one for one in decoded(nearby)}
    shown = [one for index, one in details.items() if first <= index < first + SHAPES_ON_PAGE]
    neighbours = {"previous": details.get(detail.index - 1), "next": details.get(detail.index + 1)}
    return {
        "heatmap": heatmap(summary, shown),
        **neighbours,
        **_choices(summary, shown, summary.workloads > len(shown)),
    }


def _choices(summary: Summary, details: list[WorkloadDetail], has_more: bool) -> dict[str, Any]:
    return {"choices": [(one, short_label(summary, one)) for one in details], "has_more_choices": has_more}


def _chart(report: Report, key: str, name: str, extension: str) -> HttpResponse:
    detail, summary = stored.detail_of(report, key), stored.summary_of(report)
    is_order = name == ORDER
    chart = order_chart(_timeline(report, detail), summary) if is_order else chart_named(name, detail, summary)
    return chart_response(chart, extension, f"{report.title} {name}", f"{report.id}:{key}/{name}")


def _timeline(report: Report, detail: WorkloadDetail) -> Timeline:
    return load_table(report.folder).timeline(detail.index)


def _drawn(report: Report, place: str, chart: Chart) -> str:
    return drawn(chart, f"{report.id}:{place}")


def _excerpt(report: Report, shape: str) -> export.Excerpt:
    summary = stored.summary_of(report)
    listed = decoded(report.workloads.filter(position__lt=export.MOST_LISTED).order_by("position"))
    first = _chosen(report, shape, summary)
    return export.Excerpt(report.title, summary, first, list(listed), _timeline(report, first))

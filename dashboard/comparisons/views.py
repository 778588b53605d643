"""A comparison's page, its scatter and its exports."""

from functools import partial

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from attribution.records.csv_text import to_csv
from attribution.text.strings import printable
from dashboard.charts.responses import chart_response
from dashboard.comparisons import stored
from dashboard.comparisons.context import as_html, linked_chart, overview_context, shape_context
from dashboard.comparisons.models import RunPair
from dashboard.comparisons.text import as_markdown, as_run_sheet
from dashboard.jobs.queue import Progress
from dashboard.reports.export import MOST_LISTED
from dashboard.reports.scope import ReportScope, Route
from dashboard.runs.models import Report
from dashboard.site.downloads import download

SHAPES_ON_PAGE = 20


def page(request: HttpRequest, scope: ReportScope) -> HttpResponse:
    """It opens on the most urgent of the shapes that it lists."""
    report, summary, words = scope.report, stored.summary_of(scope.report), printable(request.GET.get("q", ""))
    rows = stored.search(report, words)
    found = Paginator(rows.values_list("position", flat=True), SHAPES_ON_PAGE).get_page(request.GET.get("page"))
    listed = list(stored.decoded(rows.filter(position__in=list(found))))
    chosen = stored.decoded(report.differences.filter(key=printable(request.GET.get("shape", ""))))
    shown = next(chosen, None) or next(iter(listed or stored.decoded(stored.search(report)[:1])))
    context = overview_context(summary, listed) | {"scope": scope, "page": found, "q": words}
    context["shape"] = shape_context(summary, shown, linked_chart(shown, scope.base_url))
    if not scope.shared:
        context["pair"] = RunPair.objects.select_related("old", "new").get(run=report.run_id)
    return render(request, "comparisons/page.html", context)


def html_file(report: Report, shape: str, progress: Progress) -> str:
    return as_html(stored.excerpt_of(report, 0, MOST_LISTED), report.title, partial(stored.dots_of, report))


def export_markdown(request: HttpRequest, scope: ReportScope) -> HttpResponse:
    text = as_markdown(stored.excerpt_of(scope.report, 0, MOST_LISTED), scope.report.title)
    return download(text, scope.report.title, "md", "text/markdown")


def scatter_file(request: HttpRequest, scope: ReportScope, key: str, extension: str) -> HttpResponse:
    report = scope.report
    return chart_response(stored.scatter_of(report, key), extension, f"{report.title} scatter", f"{report.id}:{key}")


def differences_csv(request: HttpRequest, scope: ReportScope) -> HttpResponse:
    stored.summary_of(scope.report)
    rows = [(one.identity, one.figures) for one in stored.decoded(stored.search(scope.report))]
    names = list(dict.fromkeys(name for identity, _ in rows for name in identity))
    cells = ([*map(identity.get, names), *figures.values()] for identity, figures in rows)
    return download(to_csv([*names, *rows[0][1]], cells), f"{scope.report.title} shapes", "csv", "text/csv")


def failing_csv(request: HttpRequest, scope: ReportScope, key: str) -> HttpResponse:
    configs = stored.difference_of(scope.report, key).newly_failing
    names = list(dict.fromkeys(name for config in configs for name in config))
    text = to_csv(names, ([config.get(name) for name in names] for config in configs))
    return download(text, f"{scope.report.title} new failures", "csv", "text/csv")


def settling_runs_csv(request: HttpRequest, scope: ReportScope) -> HttpResponse:
    text = as_run_sheet(stored.excerpt_of(scope.report, 0, MOST_LISTED))
    return download(text, f"{scope.report.title} next runs", "csv", "text/csv")


ROUTES: list[Route] = [
    ("scatter/<slug:key>.json", partial(scatter_file, extension="json"), "scatter-json"),
    ("scatter/<slug:key>.csv", partial(scatter_file, extension="csv"), "scatter-csv"),
    ("failing/<slug:key>.csv", failing_csv, "failing-csv"),
    ("differences.csv", differences_csv, "differences-csv"),
    ("settling-runs.csv", settling_runs_csv, "settling-runs-csv"),
]

"""Everything listed in ROUTES is read-only and also works under a share link."""

from django.http import HttpRequest, HttpResponseBase
from django.urls import path
from django.utils.module_loading import import_string

from dashboard.comparisons import views as comparisons
from dashboard.journeys import views as journeys
from dashboard.reports import hardware_downloads as hardware
from dashboard.reports import html_download, trial_views, views
from dashboard.reports.scope import VIEWS, ReportScope, Route, View, member_scope, mount
from dashboard.runs.models import Report
from dashboard.whatif.views import next_runs_csv


def by_kind(name: str) -> View:
    """Every kind of report has a view of this name."""

    def view(request: HttpRequest, scope: ReportScope) -> HttpResponseBase:
        return import_string(f"{VIEWS[Report.Kind(scope.report.kind)]}.{name}")(request, scope)

    return view


ROUTES: list[Route] = [
    ("", by_kind("page"), "report"),
    ("export.html", html_download.export_html, "report-html"),
    ("export.md", by_kind("export_markdown"), "report-markdown"),
    ("shapes/", views.shapes, "report-shapes"),
    ("shapes/choices/", views.switcher, "report-shape-choices"),
    ("shapes.csv", views.shapes_as_csv, "report-shapes-csv"),
    ("next-runs.csv", next_runs_csv, "report-next-runs"),
    ("trials/", trial_views.page, "report-trials"),
    ("trials.csv", trial_views.csv, "report-trials-csv"),
    ("charts/<slug:key>/<slug:name>.json", views.chart_json, "chart-json"),
    ("charts/<slug:key>/<slug:name>.csv", views.chart_csv, "chart-csv"),
    ("why/<slug:key>/effects.csv", hardware.effects_csv, "why-effects"),
    ("why/<slug:key>/counters.config.csv", hardware.launches_csv, "why-launches"),
    *journeys.ROUTES,
    *comparisons.ROUTES,
]

urlpatterns = [
    *mount(ROUTES, "reports/<uuid:id>/", member_scope),
    path("reports/<uuid:id>/exports/<uuid:export>/", html_download.exporting, name="report-exporting"),
]

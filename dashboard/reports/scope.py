"""One set of report views, mounted for members, for share links and for the evidence in a manual."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern, path

from dashboard.runs.models import Report
from dashboard.teams.access import fetch, may
from dashboard.teams.models import Role

VIEWS = {
    Report.Kind.RETROSPECTIVE: "dashboard.reports.views",
    Report.Kind.JOURNEY: "dashboard.journeys.views",
    Report.Kind.COMPARISON: "dashboard.comparisons.views",
}


@dataclass(frozen=True)
class ReportScope:
    """A report, and the way in which this request may see it."""

    report: Report
    base_url: str  # ends with a slash; every link to the report's own pages starts with it
    shared: bool = False  # no account: nothing may link into the team's pages or start a job
    can_edit: bool = False


View = Callable[..., HttpResponseBase]
Route = tuple[str, View, str]  # the path under base_url, a view of (request, scope, ...), and a name


def member_scope(request: HttpRequest, id: UUID) -> ReportScope:
    report = fetch(request, Report.objects.select_related("run").defer("guides"), id)
    return ReportScope(report, report.get_absolute_url(), can_edit=may(request, report, Role.EDITOR))


def mount(
    routes: Sequence[Route],
    prefix: str,
    resolve: Callable[..., ReportScope],
    name_prefix: str = "",
    decorate: Callable[[View], View] = lambda view: view,
) -> list[URLPattern]:
    """`resolve` takes the request and the arguments in `prefix`, and decides who gets in."""
    own = list(path(prefix, resolve).pattern.converters)  # type: ignore[arg-type]

    def scoped(view: View) -> View:
        def respond(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            scope = resolve(request, **{name: arguments.pop(name) for name in own})
            return view(request, scope, **arguments)

        return decorate(respond)

    return [path(prefix + route, scoped(view), name=name_prefix + name) for route, view, name in routes]

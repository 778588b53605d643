"""The team's runs."""

from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy

from attribution.text.strings import printable
from dashboard.catalog.models import Operator
from dashboard.jobs.models import Job
from dashboard.runs.models import Report, Run
from dashboard.runs.options import to_json
from dashboard.runs.views.uploading import DROP_LIMITS
from dashboard.teams.access import current_membership

PAGE_SIZE = 30
MOST_FILTER_CHOICES = 300
FILTERS = ("q", "operator", "device", "kind", "tool")
KINDS = {
    Report.Kind.RETROSPECTIVE: gettext_lazy("Retrospectives"),
    Report.Kind.JOURNEY: gettext_lazy("Journeys"),
    Report.Kind.COMPARISON: gettext_lazy("Comparisons"),
}
SHOWN = ["title", "updated", "devices", "author__username"]
SHOWN_OF_REPORT = ["kind", "headline", "speedup", "workload_count", "trial_count", "toolchain"]


def runs(request: HttpRequest) -> HttpResponse:
    membership = current_membership(request)
    if membership is None:
        return render(request, "teams/no_team.html")
    everything = Run.objects.filter(team=membership.team_id)
    query = {name: printable(request.GET.get(name, "")).strip() for name in FILTERS}
    ids = _filtered(everything, query).order_by("-updated").values_list("id", flat=True)
    page = Paginator(ids, PAGE_SIZE).get_page(request.GET.get("page"))
    device_lines = everything.values_list("devices", flat=True).distinct()[:MOST_FILTER_CHOICES]
    operators = Operator.objects.filter(team=membership.team_id).exclude(runs=None).order_by("slug")
    rows = _rows(list(page))
    context = {
        "page": page,
        "rows": rows,
        "working": any(job and job.pending for _, job in rows),
        "query": query,
        "filtered": any(query.values()),
        "operators": operators.values_list("slug", "name")[:MOST_FILTER_CHOICES],
        "devices": sorted({name for lines in device_lines for name in lines.splitlines()}),
        "tools": _tools(everything),
        "kinds": KINDS.items(),
        "limits": DROP_LIMITS,
    }
    return render(request, "runs/list.html", context)


def _filtered(runs: QuerySet[Run], query: dict[str, str]) -> QuerySet[Run]:
    for word in query["q"].split()[:10]:
        runs = runs.filter(Q(title__icontains=word) | Q(search_text__icontains=word))
    if query["tool"]:
        name, _, version = query["tool"].partition("=")
        runs = runs.filter(current_report__toolchain__contains=to_json({name: version})[1:-1])
    lookups = {"operator": "operators__slug", "device": "devices__contains", "kind": "current_report__kind"}
    return runs.filter(**{lookup: query[name] for name, lookup in lookups.items() if query[name]})


def _tools(runs: QuerySet[Run]) -> list[tuple[str, str]]:
    """Each version of each tool, as the filter's value and as it is shown."""
    stored = runs.exclude(current_report=None).values_list("current_report__toolchain", flat=True).distinct()
    pairs = {pair for text in stored[:MOST_FILTER_CHOICES] for pair in Report(toolchain=text).tools.items()}
    return [("=".join(pair), " ".join(pair)) for pair in sorted(pairs)]


def _rows(ids: list[UUID]) -> list[tuple[Run, Job | None]]:
    shown = [*SHOWN, *(f"current_report__{name}" for name in SHOWN_OF_REPORT)]
    runs = Run.objects.select_related("current_report", "author").only(*shown).in_bulk(ids)
    jobs = Job.objects.filter(subject__in=ids).exclude(state=Job.State.REPLACED).only("subject", "state", "error")
    latest = {job.subject: job for job in jobs.order_by("created")}
    return [(runs[id], latest.get(id)) for id in ids if id in runs]

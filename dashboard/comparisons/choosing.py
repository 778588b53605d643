"""Choosing the run to compare with."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from attribution.records.errors import InputError
from attribution.retrospective.options import RunOptions
from attribution.text.strings import printable
from dashboard.comparisons.pairs import comparisons_of, request_comparison
from dashboard.runs.models import Report, Run, WorkloadResult
from dashboard.teams.access import fetch, may, user_of
from dashboard.teams.models import Role

RUNS_A_PAGE, MOST_MADE, MOST_WORDS = 15, 20, 8
RECENT_RUNS, SHAPES_ASKED = 5, 100  # so that the offer costs a page the same at any size
SHOWN = ["title", "created", "devices", "current_report__toolchain", "current_report__workload_count"]


class PairForm(forms.Form):
    old = forms.UUIDField()
    new = forms.UUIDField()
    new_setup = forms.CharField(required=False, strip=False)


def choose(request: HttpRequest, id: UUID) -> HttpResponse:
    run = fetch(request, Run, id, Role.EDITOR if request.method == "POST" else Role.VIEWER)
    if run.current_kind() != Report.Kind.RETROSPECTIVE:
        raise Http404
    if request.method == "POST":
        return _compare(request, run)
    words = printable(request.GET.get("q", ""))
    others = _others(run).annotate(is_alike=_shares_operator(run)).order_by("-is_alike", "-created")
    for word in words.split()[:MOST_WORDS]:
        others = others.filter(Q(title__icontains=word) | Q(search_text__icontains=word))
    made = comparisons_of(run.id).select_related("current_report").only("title", "current_report__headline")
    context = {
        "run": run,
        "q": words,
        "can_edit": may(request, run, Role.EDITOR),
        "made": made.order_by("-created")[:MOST_MADE],
    }
    page = Paginator(others.select_related("current_report").only(*SHOWN), RUNS_A_PAGE).get_page(
        request.GET.get("page")
    )
    return render(request, "comparisons/choose.html", context | {"page": page})


def earlier_run(run: Run) -> Run | None:
    """The latest one of the same operator that has one of its shapes. One on the same device goes first."""
    recent = _others(run).filter(_shares_operator(run), created__lt=run.created).order_by("-created")
    own = WorkloadResult.objects.filter(report=run.current_report_id, position__lt=SHAPES_ASKED)
    for other in sorted(
        recent.select_related("current_report").only(*SHOWN)[:RECENT_RUNS],
        key=lambda other: other.devices != run.devices,
    ):
        theirs = WorkloadResult.objects.filter(report=other.current_report_id)
        if theirs.filter(shape__sizes_key__in=own.values("shape__sizes_key")).exists():
            return other
    return None


def _others(run: Run) -> QuerySet[Run]:
    return Run.objects.filter(team=run.team_id, current_report__kind=Report.Kind.RETROSPECTIVE).exclude(id=run.id)


def _shares_operator(run: Run) -> Exists:
    return Exists(Run.operators.through.objects.filter(run=OuterRef("id"), operator__in=run.operators.values("id")))


def _compare(request: HttpRequest, run: Run) -> HttpResponse:
    form = PairForm(request.POST)
    if not form.is_valid():
        return redirect("run-compare", run.id)
    old, new = (
        fetch(request, Run.objects.filter(team=run.team_id), form.cleaned_data[side]) for side in ("old", "new")
    )
    try:
        return redirect(request_comparison(old, new, user_of(request), RunOptions(), form.cleaned_data["new_setup"]))
    except InputError as error:
        messages.error(request, str(error))
        return redirect("run-compare", run.id)

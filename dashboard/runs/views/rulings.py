"""An editor's word on a trial: set it aside, restore it, or take either back."""

from uuid import UUID

import msgspec
from django import forms
from django.core.exceptions import BadRequest
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from attribution.records.clock import Clock
from attribution.records.codec import decode
from attribution.records.values import Config
from attribution.retrospective.report import Summary
from attribution.timing.notes import Action, Ruling
from attribution.timing.rulings import description_of
from dashboard.runs.intake import reanalyse
from dashboard.runs.models import Report, Run
from dashboard.runs.options import options_of
from dashboard.runs.trial_table import TrialTable, load_table
from dashboard.teams.access import fetch
from dashboard.teams.models import Role

LONGEST_REASON = 300


class SetAsideForm(forms.Form):
    reason = forms.CharField(
        label=gettext_lazy("Why should it not count?"),
        max_length=LONGEST_REASON,
        help_text=gettext_lazy("Everyone who reads the report will see this reason."),
        widget=forms.TextInput({"autofocus": True, "placeholder": gettext_lazy("Another job was using the GPU")}),
    )


def set_aside(request: HttpRequest, id: UUID, row: int) -> HttpResponse:
    report, summary, table = _trial(request, id, row)
    form, where = SetAsideForm(request.POST or None), _described(summary, table, row, with_time=True)
    if form.is_valid():
        return _rule(request, report.run, "set_aside", where, form.cleaned_data["reason"])
    trials = table.trials
    context = {"run": report.run, "form": form, "shape": trials.shape_of(row), "config": trials.config(row)}
    return render(request, "runs/set_aside.html", context | {"time": Clock(summary)(float(trials.time_us[row]))})


@require_POST
def restore(request: HttpRequest, id: UUID, row: int) -> HttpResponse:
    """A configuration is doubted as a whole, and restored so. With `all`, so is every suspect of its shape."""
    report, summary, table = _trial(request, id, row)
    where = _described(summary, table, row, with_time=table.marks.kind.value(row) == "by_hand")
    if "all" in request.POST:
        where = {name: value for name, value in where.items() if name not in (*table.trials.params, "time_us")}
    return _rule(request, report.run, "restore", where, request.POST.get("reason", "").strip()[:LONGEST_REASON])


@require_POST
def undo(request: HttpRequest, id: UUID) -> HttpResponse:
    run = fetch(request, Run, id, Role.EDITOR)
    try:
        where = msgspec.json.decode(request.POST.get("where", ""), type=Config)
    except msgspec.DecodeError as error:
        raise BadRequest("The trials must be given as a JSON object.") from error
    return _rule(request, run, None, where, "")


def _trial(request: HttpRequest, id: UUID, row: int) -> tuple[Report, Summary, TrialTable]:
    """Rows are numbered by a report, which never changes, so a page left open still means the same trial."""
    report = fetch(request, Report.objects.select_related("run"), id, Role.EDITOR)
    if report.kind != Report.Kind.RETROSPECTIVE:
        raise Http404
    table = load_table(report.folder)
    if row >= len(table.trials) or not table.trials.time_us[row] > 0:
        raise Http404
    return report, decode(report.summary, Summary), table


def _described(summary: Summary, table: TrialTable, row: int, *, with_time: bool) -> Config:
    where = description_of(table.trials, row, with_time=with_time)
    return {name: value for name, value in where.items() if name != summary.parted_by}


def _rule(request: HttpRequest, run: Run, action: Action | None, where: Config, reason: str) -> HttpResponse:
    with transaction.atomic():
        run = Run.objects.select_for_update().get(id=run.id)
        options, ruling = options_of(run), Ruling(where, reason, str(request.user))
        timing = options.timing.with_ruling(action, ruling) if action else options.timing.without(where)
        if timing != options.timing:
            reanalyse(run, msgspec.structs.replace(options, timing=timing))
    return redirect(run.url_at(request.POST.get("shape") or request.GET.get("shape")))

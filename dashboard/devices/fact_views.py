"""Where an editor gives the one fact that a workload's roof still needs."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from msgspec.structs import replace

from attribution.records.messages import say
from attribution.records.names import find_name
from attribution.retrospective.report import WorkloadDetail
from dashboard.reports import stored
from dashboard.runs.intake import reanalyse
from dashboard.runs.mappings import options_for
from dashboard.runs.models import Report, Run, RunFile
from dashboard.runs.options import answers_of, options_of, to_json, understood_of
from dashboard.teams.access import fetch
from dashboard.teams.models import Role
from hwmodel.dtypes import dtypes_of

LARGEST = 10**9
SHARED_HARMLESSLY = ("density", "top_k")  # no other kind of operator reads them


class FactForm(forms.Form):
    def __init__(self, data: Any, fact: str) -> None:
        super().__init__(data)
        self.fact, self.fields["value"] = fact, _field(fact)
        self["value"].label, self["value"].help_text = say(f"fact.{fact}_label"), say(f"fact.{fact}_help")

    def clean_value(self) -> Any:
        value = self.cleaned_data["value"]
        if self.fact == "dtype" and not dtypes_of(value).precisions:
            raise forms.ValidationError(say("fact.no_such_dtype", dtype=value))
        return value


def _field(fact: str) -> forms.Field:
    if fact == "dtype":
        return forms.CharField(max_length=200)
    if fact == "density":
        return forms.FloatField(min_value=1e-6, max_value=1, widget=forms.TextInput)
    if fact == "per_group":
        choices = [("yes", say("fact.yes")), ("no", say("fact.no"))]
        return forms.TypedChoiceField(choices=choices, coerce=lambda choice: choice == "yes")
    return forms.IntegerField(min_value=1, max_value=64 if fact == "weight_bits" else LARGEST)


def give_fact(request: HttpRequest, id: UUID, key: str) -> HttpResponse:
    report = fetch(request, Report, id, Role.EDITOR)
    detail, run = stored.detail_of(report, get_object_or_404(report.workloads, key=key).key), report.run
    fact = detail.why.asks_for
    if fact is None or run.current_report_id != report.id:  # as from a tab that was left open
        messages.info(request, say("fact.not_asked"))
        return redirect(run.url_at(key))
    form = FactForm(request.POST if request.method == "POST" else None, fact)
    if form.is_valid():
        with transaction.atomic():
            value = form.cleaned_data["value"]
            saved = _save_dtype(run, detail, value) if fact == "dtype" else _save_size(run, detail, fact, value)
        if saved:
            return redirect(run.url_at(key if fact == "dtype" else None))
        form.add_error(None, say("fact.would_spread", name=fact))
    return render(request, "devices/fact.html", {"form": form, "detail": detail, "run": run})


def _save_dtype(run: Run, detail: WorkloadDetail, dtype: str) -> bool:
    """The run's dtype replaces that of every file that names one, so none may name another."""
    named = {name for file in run.files.all() for name in understood_of(file).facts.get("dtypes", [])}
    if named - {detail.dtype}:
        return False
    stated = options_of(run)
    reanalyse(run, replace(stated, read=replace(stated.read, dtype=dtype)))
    return True


def _save_size(run: Run, detail: WorkloadDetail, name: str, value: Any) -> bool:
    """On each of the operator's files that lacks it, where it can be corrected."""
    files = [(file, understood_of(file).facts) for file in run.files.all()]
    lacking = [
        (file, facts["operators"])
        for file, facts in files
        if facts.get("kind") == "trials" and detail.operator in (facts["operators"] or [detail.operator])
        if find_name(name, facts["shape"]) is None
    ]
    if not lacking or (name not in SHARED_HARMLESSLY and any(len(operators) > 1 for _, operators in lacking)):
        return False
    for file, _ in lacking:
        answers = answers_of(file)
        sizes = options_for(file, options_of(run).read).set | {name: value}
        answers = replace(answers, read=replace(answers.read, set=sizes))
        RunFile.objects.filter(id=file.id).update(answers=to_json(answers))
    reanalyse(run)
    return True

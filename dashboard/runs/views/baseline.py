"""Choosing the configuration that gains are measured from."""

from uuid import UUID

import msgspec
from django.core.exceptions import BadRequest
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from attribution.records.codec import decode
from attribution.records.names import as_logged
from attribution.records.store import load_trials
from attribution.records.values import Config
from attribution.retrospective.report import Summary
from dashboard.runs.addresses import results_at
from dashboard.runs.catalog_changes import begin_change, follow_change
from dashboard.runs.forms import BaselineForm
from dashboard.runs.intake import reanalyse
from dashboard.runs.models import Report, Run
from dashboard.runs.options import options_of
from dashboard.runs.stored_details import detail_in
from dashboard.teams.access import fetch
from dashboard.teams.models import Role


def baseline(request: HttpRequest, id: UUID) -> HttpResponse:
    run = fetch(request, Run, id, Role.EDITOR)
    if "baseline" in request.POST:
        return _choose(request, run, _posted_config(request.POST["baseline"]))
    report = run.current_report
    if report is None or report.kind != Report.Kind.RETROSPECTIVE:
        return redirect(run)
    params = load_trials(report.folder / "trials").params
    summary = decode(report.summary, Summary)
    shown = results_at(report, request.GET.get("shape", "")).first() or report.workloads.get(key=summary.featured)
    detail = detail_in(shown)
    in_use = (detail.baseline and detail.baseline.params) or as_logged(options_of(run).baseline or {}, params)
    form = BaselineForm(params, in_use, request.POST or None)
    if form.is_valid():
        return _choose(request, run, form.config())
    context = {"run": run, "form": form, "chosen": options_of(run).baseline, "operators": run.operators.all()[:2]}
    context |= {"detail": detail, "summary": summary}
    context["offers"] = [(offer, msgspec.json.encode(offer.params).decode()) for offer in summary.baseline_offers]
    return render(request, "runs/baseline.html", context)


def _posted_config(text: str) -> Config:
    try:
        return msgspec.json.decode(text, type=Config)
    except msgspec.DecodeError as error:
        raise BadRequest("The baseline must be a JSON object.") from error


def _choose(request: HttpRequest, run: Run, config: Config) -> HttpResponse:
    with transaction.atomic():
        if config and request.POST.get("remember") and run.operators.count() == 1:
            before = begin_change(run.team_id)
            run.operators.update(baseline=config)
            follow_change(before)
        reanalyse(run, msgspec.structs.replace(options_of(run), baseline=config or None))
    return redirect(run.url_at(request.POST.get("shape") or request.GET.get("shape")))

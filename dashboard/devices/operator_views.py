"""Where a team states an operator's FLOPs and bytes, and says which parameters are tiles."""

import json
from uuid import UUID

import msgspec
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext

from dashboard.catalog.lookup import Catalog
from dashboard.catalog.models import Operator
from dashboard.devices.forms import OperatorForm
from dashboard.devices.views import report_change
from dashboard.runs.catalog_changes import begin_change, follow_change
from dashboard.runs.models import Report, WorkloadResult
from dashboard.teams.access import fetch
from dashboard.teams.models import Role
from hwmodel.operators import OperatorModel


def of_operator(request: HttpRequest, id: UUID) -> HttpResponse:
    operator = fetch(request, Operator, id, Role.EDITOR)
    results = WorkloadResult.objects.filter(shape__team=operator.team_id, shape__operator__in=operator.slugs)
    latest = results.defer("detail").order_by("-id").first()
    return _edit(request, operator, latest, request.path)


def of_workload(request: HttpRequest, id: UUID, key: str) -> HttpResponse:
    """From a report's page, and back to it."""
    report = fetch(request, Report.objects.only("team", "run"), id, Role.EDITOR)
    result = get_object_or_404(report.workloads, key=key)
    if (operator := Catalog.of(report.team_id).operators.get(result.shape.operator)) is None:
        raise Http404
    return _edit(request, operator, result, f"{reverse('run', args=[report.run_id])}?shape={result.key}")


def _edit(request: HttpRequest, operator: Operator, example: WorkloadResult | None, back: str) -> HttpResponse:
    shape = json.loads(example.shape.values) if example else {}
    params = list(json.loads(example.best_params) or {}) if example else []
    data = request.POST if request.method == "POST" else None
    form = OperatorForm(data, msgspec.convert(operator.hardware, OperatorModel), operator.name, shape, params)
    if not form.is_valid():
        return render(request, "devices/operator.html", {"form": form, "operator": operator, "shape": shape})
    with transaction.atomic():
        before = begin_change(operator.team_id)
        operator.hardware = msgspec.to_builtins(form.model())
        operator.save(update_fields=["hardware"])
        runs = follow_change(before)
    report_change(request, gettext("Saved the model of %(name)s.") % {"name": operator.name}, runs)
    return redirect(back)

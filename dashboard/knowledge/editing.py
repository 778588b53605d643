"""An operator's other names, its saved baseline, and merging it into another."""

from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from attribution.records.messages import Message
from attribution.records.values import show_config
from dashboard.catalog.models import Operator
from dashboard.devices.views import report_change
from dashboard.knowledge.forms import MergeForm, SettingsForm
from dashboard.runs.catalog_changes import begin_change, follow_change
from dashboard.teams import audit
from dashboard.teams.access import fetch, user_of
from dashboard.teams.models import Role


def edit(request: HttpRequest, id: UUID) -> HttpResponse:
    operator = fetch(request, Operator, id, Role.EDITOR)
    initial = {"aliases": "\n".join(operator.aliases), "baseline": show_config(operator.baseline or {})}
    form = SettingsForm(operator, request.POST if request.method == "POST" else None, initial=initial)
    if not form.is_valid():
        context = {"operator": operator, "form": form, "merge_form": MergeForm(operator)}
        return render(request, "knowledge/settings.html", context)
    aliases, baseline = form.cleaned_data["aliases"], form.cleaned_data["baseline"]
    with transaction.atomic():
        before = begin_change(operator.team_id)
        Operator.objects.filter(id=operator.id).update(aliases=aliases, baseline=baseline)
        runs = follow_change(before)
    report_change(request, gettext("Saved %(name)s.") % {"name": operator.name}, runs)
    return redirect("operator", operator.id)


@require_POST
def merge(request: HttpRequest, id: UUID) -> HttpResponse:
    operator = fetch(request, Operator, id, Role.EDITOR)
    form = MergeForm(operator, request.POST)
    if not form.is_valid():
        messages.error(request, gettext("Choose another operator of this team to merge into."))
        return redirect("operator-settings", operator.id)
    target = form.cleaned_data["into"]
    with transaction.atomic():
        runs = merge_operators(operator, target)
        audit.record(target.team, user_of(request), Message("activity.merged", name=operator.name, target=target.name))
    done = gettext("%(name)s is now another name for %(target)s.")
    report_change(request, done % {"name": operator.name, "target": target.name}, runs)
    return redirect("operator", target.id)


def merge_operators(source: Operator, target: Operator) -> int:
    """The target keeps its own settings, and takes the source's where it has none."""
    before = begin_change(target.team_id)
    target.aliases = sorted({*target.aliases, source.slug, *source.aliases} - {target.slug})
    for setting in ("baseline", "hardware", "kind"):
        setattr(target, setting, getattr(target, setting) or getattr(source, setting))
    target.save()
    target.runs.add(*source.runs.only("id"))
    source.delete()
    return follow_change(before)

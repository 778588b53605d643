"""Attaching a run's new profiles to a shape, all in one go."""

from uuid import UUID

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from dashboard.runs.file_forms import AttachManyForm
from dashboard.runs.intake import reanalyse
from dashboard.runs.loose_profiles import loose_profiles
from dashboard.runs.models import Run, RunFile
from dashboard.runs.options import to_json
from dashboard.teams.access import fetch
from dashboard.teams.models import Role


def attach(request: HttpRequest, id: UUID) -> HttpResponse:
    run = fetch(request, Run, id, Role.EDITOR)
    form = AttachManyForm(run, loose_profiles(run), request.POST or None)
    if not form.is_valid():
        return render(request, "runs/profiles.html", {"run": run, "form": form})
    with transaction.atomic():
        for profile, answers in form.answers():
            RunFile.objects.filter(id__in=[file.id for file in profile.files]).update(answers=to_json(answers))
        reanalyse(run)
    return redirect(run.url_at(form.cleaned_data["workload"]) + "#why")

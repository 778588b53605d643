"""A run's own address, its history, and deleting it."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext

from attribution.records.errors import InputError
from dashboard.jobs.queue import latest_job
from dashboard.runs.deletion import delete_run
from dashboard.runs.models import Run, RunFile
from dashboard.runs.questions import asks_for_iterations
from dashboard.teams.access import fetch, may, user_of
from dashboard.teams.models import Role


def run(request: HttpRequest, id: UUID) -> HttpResponse:
    """Progress while there is work, then the current report, or the files if they need attention."""
    found = fetch(request, Run, id)
    job = latest_job(found.id)
    if job and (job.pending or (found.is_comparison and job.state == job.State.FAILED)):
        return render(request, "runs/working.html", {"run": found, "awaited": job})
    if asks_for_iterations(job) and may(request, found, Role.EDITOR):
        return redirect("journey-edit", found.id)
    current = found.reports.filter(number=found.revision).only("id", "run").first()
    if current is None:
        asked = found.files.filter(state=RunFile.State.QUESTION, understood__contains='"table":').first()
        if asked and may(request, found, Role.EDITOR):
            return redirect("run-file", asked.id)
        return redirect("run-files", found.id)
    query = request.GET.urlencode()
    return redirect(current.get_absolute_url() + (f"?{query}" if query else ""))


def history(request: HttpRequest, id: UUID) -> HttpResponse:
    found = fetch(request, Run, id)
    reports = found.reports.order_by("-number").only("run", "number", "headline", "created", "trial_count")
    page = Paginator(reports, 50).get_page(request.GET.get("page"))
    return render(request, "runs/history.html", {"run": found, "page": page})


def delete(request: HttpRequest, id: UUID) -> HttpResponse:
    found = fetch(request, Run, id, Role.EDITOR)
    if request.method == "POST":
        try:
            delete_run(found, user_of(request))
        except InputError as error:
            messages.error(request, str(error))
        else:
            messages.success(request, gettext("Deleted “%(title)s”.") % {"title": found.title})
            return redirect("runs")
    return render(request, "runs/delete.html", {"run": found})

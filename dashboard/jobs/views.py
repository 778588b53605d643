from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from dashboard.jobs import queue
from dashboard.jobs.models import Job
from dashboard.teams.access import fetch
from dashboard.teams.models import Role


def progress(request: HttpRequest, id: UUID) -> HttpResponse:
    """Polled by jobs/_progress.html; reloads the page that holds it once the job has ended."""
    job = fetch(request, Job, id)
    return render(request, "jobs/_progress.html", {"job": job}) if job.pending else HttpResponseClientRefresh()


@require_POST
def retry(request: HttpRequest, id: UUID) -> HttpResponse:
    job = fetch(request, Job, id, Role.EDITOR)
    if job.state == Job.State.FAILED:
        queue.enqueue(job.kind, job.team_id, job.subject, job.lane, **job.payload)
    return _back(request)


@require_POST
def cancel(request: HttpRequest, id: UUID) -> HttpResponse:
    job = fetch(request, Job, id, Role.EDITOR)
    if job.can_be_cancelled:
        queue.cancel(job)
    else:
        messages.info(request, _("This job can no longer be cancelled."))
    return _back(request)


def _back(request: HttpRequest) -> HttpResponse:
    back = request.POST.get("next", "")
    return redirect(back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else "runs")

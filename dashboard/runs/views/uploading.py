"""Dropping files, for a new run or an existing one."""

from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from attribution.readers import limits
from attribution.records.errors import InputError
from attribution.records.messages import Message, say
from attribution.retrospective.options import RunOptions
from dashboard.runs.forms import RunForm
from dashboard.runs.intake import NamedFile, add_files
from dashboard.runs.models import Run
from dashboard.runs.resending import start_run
from dashboard.site.requests import from_script
from dashboard.teams.access import current_team, fetch, user_of
from dashboard.teams.models import Role

DROP_LIMITS = {"bytes": limits.FILE_BYTES, "files": settings.DATA_UPLOAD_MAX_NUMBER_FILES}


def upload(request: HttpRequest) -> HttpResponse:
    team = current_team(request, Role.EDITOR)
    if request.method != "POST":
        return render(request, "runs/upload.html", {"form": RunForm(team.id), "limits": DROP_LIMITS})
    form = RunForm(team.id, request.POST)
    try:
        if not form.is_valid():
            said = " ".join(f"{field.label}: {field.errors[0]}" for field in form if field.errors)
            raise InputError(Message.literal(said))
        options = form.options(RunOptions())
        run, is_new = start_run(team, user_of(request), posted_files(request), form.cleaned_data["title"], options)
    except InputError as error:
        return _refused(request, error, request.path)
    if not is_new:
        messages.info(request, say("form.uploaded_already"))
    return _accepted(request, run)


@require_POST
def add(request: HttpRequest, id: UUID) -> HttpResponse:
    run = fetch(request, Run, id, Role.EDITOR)
    try:
        if not add_files(run, posted_files(request)):
            messages.info(request, gettext("This run already has those files, so nothing changed."))
    except InputError as error:
        return _refused(request, error, run.get_absolute_url())
    return _accepted(request, run)


def posted_files(request: HttpRequest) -> list[NamedFile]:
    """Django drops a file's folder, so relative paths come in a field of their own."""
    files, paths = request.FILES.getlist("files"), request.POST.getlist("paths")
    if not files:
        raise InputError(Message("intake.no_files"))
    names = paths if len(paths) == len(files) else [file.name or "" for file in files]
    return list(zip(names, files, strict=True))


def _accepted(request: HttpRequest, run: Run) -> HttpResponse:
    url = run.url_at(request.GET.get("shape"))
    return JsonResponse({"url": url}) if from_script(request) else redirect(url)


def _refused(request: HttpRequest, error: InputError, back: str) -> HttpResponse:
    if from_script(request):
        return JsonResponse({"detail": str(error)}, status=400)
    messages.error(request, str(error))
    return redirect(back)

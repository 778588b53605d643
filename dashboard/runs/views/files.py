"""What was understood of a run's files, and correcting it."""

from dataclasses import dataclass
from uuid import UUID

import msgspec
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from attribution.readers.options import ReadOptions
from attribution.records.errors import cause_in
from attribution.records.messages import Message
from attribution.records.toolchain import typed_toolchain
from attribution.text.strings import printable
from dashboard.runs.deletion import remove_file
from dashboard.runs.file_forms import ATTACH_ROLES, AttachForm, QuestionForm, ReadingForm
from dashboard.runs.forms import RunForm
from dashboard.runs.intake import reanalyse
from dashboard.runs.models import RememberedAnswer, Report, Run, RunFile
from dashboard.runs.options import Attach, FileAnswers, Understood, answers_of, options_of, to_json, understood_of
from dashboard.runs.views.uploading import DROP_LIMITS
from dashboard.teams.access import fetch, may, user_of
from dashboard.teams.models import Role

PAGE_SIZE = 40


@dataclass(frozen=True)
class FileRow:
    file: RunFile
    understood: Understood
    attach: Attach | None
    attachable: bool

    @property
    def attached_to(self) -> str:
        return ATTACH_ROLES[self.attach.role] if self.attach else ""

    @property
    def message(self) -> Message:
        """Without the file's name, which stands above it."""
        return cause_in(self.understood.message, self.file.path)


def files(request: HttpRequest, id: UUID) -> HttpResponse:
    run = fetch(request, Run, id, Role.EDITOR if request.method == "POST" else Role.VIEWER)
    stated = options_of(run)
    initial = {
        "title": run.title,
        "toolchain": typed_toolchain(stated.toolchain),
        **msgspec.structs.asdict(stated.read),
    }
    form = RunForm(run.team_id, request.POST or None, initial=initial)
    if form.is_valid():
        with transaction.atomic():
            Run.objects.filter(id=run.id).update(title=printable(form.cleaned_data["title"]) or run.title)
            if form.has_changed():
                reanalyse(run, form.options(stated))
        return redirect(run)
    page = Paginator(run.files.select_related("upload"), PAGE_SIZE).get_page(request.GET.get("page"))
    has_log = run.current_kind() == Report.Kind.RETROSPECTIVE
    context = {
        "run": run,
        "form": form,
        "page": page,
        "limits": DROP_LIMITS,
        "can_edit": may(request, run, Role.EDITOR),
    }
    return render(request, "runs/files.html", context | {"rows": [_row(file, has_log) for file in page]})


@require_POST
def set_device(request: HttpRequest, id: UUID) -> HttpResponse:
    run = fetch(request, Run, id, Role.EDITOR)
    stated = options_of(run)
    read = msgspec.structs.replace(stated.read, device=printable(request.POST.get("device", ""))[:200].strip() or None)
    reanalyse(run, msgspec.structs.replace(stated, read=read))
    return redirect(run.url_at(request.GET.get("shape")))


def file(request: HttpRequest, id: UUID) -> HttpResponse:
    found = fetch(request, RunFile, id, Role.EDITOR)
    row = _row(found, found.run.current_kind() == Report.Kind.RETROSPECTIVE)
    form_class = AttachForm if row.attachable else QuestionForm if row.understood.question else ReadingForm
    form = form_class(found, request.POST or None)
    if "reset" in request.POST:
        return _answer(row, FileAnswers())
    if form.is_valid():
        return _answer(row, form.answers(), form.cleaned_data.get("workload"))
    return render(request, "runs/file.html", {"run": found.run, "row": row, "form": form})


def download(request: HttpRequest, id: UUID) -> FileResponse:
    found = fetch(request, RunFile, id)
    name = found.path.rpartition("/")[2]
    return FileResponse(
        found.upload.file.open(), as_attachment=True, filename=name, content_type="application/octet-stream"
    )


@require_POST
def remove(request: HttpRequest, id: UUID) -> HttpResponse:
    found = fetch(request, RunFile, id, Role.EDITOR)
    remove_file(found, user_of(request))
    messages.success(request, f"Removed {found.path}.")
    return redirect("run-files", found.run_id)


def _row(file: RunFile, has_log: bool) -> FileRow:
    understood = understood_of(file)
    return FileRow(file, understood, answers_of(file).attach, has_log and understood.facts.get("kind") == "profile")


@transaction.atomic
def _answer(row: FileRow, answers: FileAnswers, shape_key: str | None = None) -> HttpResponse:
    file = row.file
    RunFile.objects.filter(id=file.id).update(answers=to_json(answers), state=RunFile.State.WAITING)
    if row.understood.fingerprint:
        _remember(file, row.understood.fingerprint, answers.read)
    reanalyse(file.run)
    return redirect(file.run.url_at(shape_key))


def _remember(file: RunFile, fingerprint: str, read: ReadOptions) -> None:
    """The team's next file with this header is not asked about again."""
    settled = msgspec.to_builtins(ReadOptions(time=read.time, unit=read.unit, direction=read.direction))
    if settled:
        RememberedAnswer.objects.update_or_create(
            team=file.team, fingerprint=fingerprint, defaults={"options": settled}
        )
    else:
        RememberedAnswer.objects.filter(team=file.team, fingerprint=fingerprint).delete()

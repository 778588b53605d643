"""What was understood of a run's files, and correcting it."""

from dataclasses import dataclass
from uuid import UUID

import msgspec
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from attribution.readers.options import ReadOptions
from attribution.readers.registry import PLAIN_TABLES
from attribution.records.errors import cause_in
from attribution.records.messages import Message
from attribution.records.toolchain import typed_toolchain
from attribution.records.values import show_config
from attribution.text.strings import printable
from dashboard.jobs.queue import latest_job
from dashboard.runs.column_form import ColumnForm
from dashboard.runs.deletion import remove_file
from dashboard.runs.file_forms import ATTACH_ROLES, AttachForm, QuestionForm, ReadingForm
from dashboard.runs.forms import RunForm
from dashboard.runs.intake import reanalyse
from dashboard.runs.mappings import answer, has_own_mapping
from dashboard.runs.models import Report, Run, RunFile
from dashboard.runs.options import Attach, FileAnswers, Understood, answers_of, options_of, understood_of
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
        if self.attach is None:
            return ""
        return show_config(self.attach.profiled or self.attach.config) or str(ATTACH_ROLES[self.attach.role])

    @property
    def is_answered(self) -> bool:
        return has_own_mapping(self.file)

    @property
    def may_be_steps(self) -> bool:
        """Such a table is short, and names each row."""
        table = self.understood.table
        return (
            table is not None
            and table.format == "homemade-csv"
            and any(
                column.doubt == Message("doubt.steps")
                or (
                    len(set(column.first_cells)) == len(column.first_cells)
                    and not any(cell[:1].isdigit() for cell in column.first_cells)
                )
                for column in table.columns
            )
        )

    @property
    def may_be_trials(self) -> bool:
        return self.understood.facts.get("format") in PLAIN_TABLES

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
    job = latest_job(run.id)  # before the files: if it ends in between, the page polls and does not stay half told
    page = Paginator(run.files.select_related("upload"), PAGE_SIZE).get_page(request.GET.get("page"))
    has_log = run.current_kind() == Report.Kind.RETROSPECTIVE
    context = {
        "run": run,
        "form": form,
        "page": page,
        "awaited": job,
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
    if "reset" in request.POST or request.POST.get("kind") in ("trials", "steps"):
        return _answer(request, row, FileAnswers(read=ReadOptions(kind=request.POST.get("kind"))))  # type: ignore[arg-type]
    form_class = AttachForm if row.attachable else QuestionForm if row.understood.question else ReadingForm
    table = row.understood.table
    form = ColumnForm(found, table, request.POST or None) if table else form_class(found, request.POST or None)
    if form.is_valid():
        return _answer(request, row, form.answers(), form.cleaned_data.get("workload"))
    return render(
        request, "runs/columns.html" if table else "runs/file.html", {"run": found.run, "row": row, "form": form}
    )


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
    messages.success(request, gettext("Removed %(path)s.") % {"path": found.path})
    return redirect("run-files", found.run_id)


def _row(file: RunFile, has_log: bool) -> FileRow:
    understood = understood_of(file)
    return FileRow(file, understood, answers_of(file).attach, has_log and understood.facts.get("kind") == "profile")


def _answer(request: HttpRequest, row: FileRow, answers: FileAnswers, shape_key: str | None = None) -> HttpResponse:
    if answer(row.file, answers):
        messages.info(request, gettext("The parameters have changed. Choose the baseline again."))
    return redirect(row.file.run.url_at(shape_key))

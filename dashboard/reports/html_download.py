"""A report as one HTML file. Its charts take seconds to draw, so for a member's browser a job makes it."""

import gzip
from pathlib import Path
from uuid import UUID, uuid5

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.module_loading import import_string

from attribution.records.messages import Message
from attribution.text.language import language
from dashboard import __version__
from dashboard.catalog.lookup import lock_catalog
from dashboard.jobs.models import Job
from dashboard.jobs.queue import Commit, Progress, enqueue, latest_job
from dashboard.reports.scope import VIEWS, ReportScope, member_scope
from dashboard.reports.stored import key_in
from dashboard.runs.models import Report
from dashboard.site.downloads import download
from dashboard.site.languages import in_language

KIND = "export_html"
MOST_KEPT = 3  # for one report


def export_html(request: HttpRequest, scope: ReportScope) -> HttpResponse:
    """A share link may start no job, and a program cannot follow a progress page: both wait for the file."""
    report = scope.report
    shape = key_in(report, request.GET.get("shape", "")) or ""
    export = uuid5(report.id, f"{__version__} {language.get()} {shape}")
    try:
        html = gzip.decompress(_path(report, export).read_bytes())
    except FileNotFoundError:
        if scope.base_url == report.get_absolute_url() and "text/html" in request.headers.get("Accept", ""):
            if not ((job := latest_job(export)) and job.pending):
                enqueue(KIND, report.team_id, export, report=str(report.id), shape=shape, language=language.get())
            return redirect("report-exporting", report.id, export)
        html = _html(report, shape, lambda share, stage: None)
    return download(html, report.title, "html", "text/html")


def exporting(request: HttpRequest, id: UUID, export: UUID) -> HttpResponse:
    report, job = member_scope(request, id).report, latest_job(export)
    if job is None or job.kind != KIND or job.payload["report"] != str(report.id):
        raise Http404
    query = {"shape": job.payload["shape"]}
    links = {
        "file_url": reverse("report-html", args=[id], query=query),
        "back": reverse("report", args=[id], query=query),
    }
    return render(request, "jobs/export.html", {"report": report, "job": job, **links})


def make_export(job: Job, progress: Progress) -> Commit:
    reports = Report.objects.filter(id=job.payload["report"])
    if (report := reports.first()) is None:
        return lambda: None
    progress(0, Message("job.drawing"))
    with in_language(job.payload["language"]):
        packed = gzip.compress(_html(report, job.payload["shape"], progress), compresslevel=3)

    def commit() -> None:
        lock_catalog(job.team_id)  # its run is not deleted meanwhile
        if reports.exists():
            _keep(packed, _path(report, job.subject))

    return commit


def _html(report: Report, shape: str, progress: Progress) -> bytes:
    return import_string(f"{VIEWS[Report.Kind(report.kind)]}.html_file")(report, shape, progress).encode()


def _path(report: Report, export: UUID) -> Path:
    return report.folder / "exports" / f"{export}.html.gz"


def _keep(packed: bytes, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    for old in sorted(path.parent.iterdir(), key=lambda one: one.stat().st_mtime, reverse=True)[MOST_KEPT - 1 :]:
        old.unlink()
    draft = path.with_suffix(".draft")
    draft.write_bytes(packed)
    draft.replace(path)

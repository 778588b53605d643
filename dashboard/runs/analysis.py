"""A run's job: files to records, records to a report, and the report into the database."""

import shutil
from uuid import uuid5

from django.utils import timezone

from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.records.toolchain import toolchain_of
from attribution.records.trials import Trials
from dashboard import __version__
from dashboard.catalog.lookup import lock_catalog
from dashboard.jobs.models import Job
from dashboard.jobs.queue import Commit, Progress
from dashboard.runs.answer import Answer
from dashboard.runs.journeys import answer_journey
from dashboard.runs.models import Report, Run, RunFile
from dashboard.runs.options import answers_of, options_of, to_json
from dashboard.runs.reading import ReadFile, read_files, records_of
from dashboard.runs.retrospectives import answer_retrospective
from dashboard.runs.signals import report_published


def analyse_run(job: Job, progress: Progress) -> Commit:
    run = Run.objects.select_related("team").filter(id=job.subject).first()
    if run is None:
        return _nothing
    files = read_files(run, options_of(run).read, progress)
    if not files:
        if run.files.filter(state=RunFile.State.QUESTION).exists():
            return _nothing
        raise InputError(Message("job.nothing_read" if run.files.exists() else "job.no_files"))
    report = _new_report(run, job)
    report.toolchain = to_json(toolchain_of(records_of(files), options_of(run).toolchain))
    answer_with = answer_retrospective if any(isinstance(read.record, Trials) for read in files) else answer_journey
    try:
        answer = answer_with(report, files, progress)
    except BaseException:
        shutil.rmtree(report.folder, ignore_errors=True)
        raise
    report.inputs = to_json({"files": list(map(_cited, files)), "options": options_of(run), **answer.inputs})
    return lambda: _publish(report, answer)


def _new_report(run: Run, job: Job) -> Report:
    """Its id follows from the attempt, so that what a killed attempt left on disk can be found."""
    shutil.rmtree(Report(id=uuid5(job.id, str(job.attempt - 1))).folder, ignore_errors=True)
    id = uuid5(job.id, str(job.attempt))
    return Report(id=id, team=run.team, run=run, number=run.revision, title=run.title, analysis_version=__version__)


def _nothing() -> None:
    pass


def _cited(read: ReadFile) -> dict[str, object]:
    return {"path": read.file.path, "sha256": read.file.upload.sha256, "answers": answers_of(read.file)}


def _publish(report: Report, answer: Answer) -> None:
    run = Run.objects.select_for_update().filter(id=report.run_id).first()
    # A late, older job never moves the run back.
    if run is None or run.reports.filter(number__gte=report.number).exists():
        shutil.rmtree(report.folder, ignore_errors=True)
        return
    lock_catalog(run.team_id)
    report.save()
    operators = answer.store_rows()
    affected = {*run.operators.values_list("id", flat=True), *(operator.id for operator in operators)}
    run.operators.set(operators)
    words = [*(operator.name for operator in operators), *answer.devices, *run.files.values_list("path", flat=True)]
    Run.objects.filter(id=run.id).update(
        current_report=report,
        devices="\n".join(answer.devices),
        search_text="\n".join([report.toolchain_label, *words, *answer.keywords])[:4000],
        updated=timezone.now(),
    )
    report.run.refresh_from_db()
    report_published.send(Report, report=report, operator_ids=affected)

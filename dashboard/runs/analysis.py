"""A run's job: files to records, records to a report, and the report into the database."""

from pathlib import Path

from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.records.toolchain import toolchain_of
from attribution.records.trials import Trials
from dashboard import __version__
from dashboard.catalog.lookup import Catalog
from dashboard.jobs.models import Job
from dashboard.jobs.queue import Commit, Progress
from dashboard.runs.attempts import reports_tried
from dashboard.runs.journeys import answer_journey
from dashboard.runs.models import Report, Run, RunFile
from dashboard.runs.options import answers_of, options_of, to_json
from dashboard.runs.pinning import pin_profiles
from dashboard.runs.publishing import publish, withdraw
from dashboard.runs.reading import ReadFile, read_files, records_of
from dashboard.runs.retrospectives import answer_retrospective
from dashboard.runs.shared_files import share_files


def analyse_run(job: Job, progress: Progress) -> Commit:
    run = Run.objects.select_related("team").filter(id=job.subject).first()
    if run is None:
        return _nothing
    pin_profiles(run)
    files = read_files(run, options_of(run).read, progress)
    try:
        return _analyse(job, run, files, progress)
    except InputError:
        withdraw(job, has_records=bool(files))
        raise


def _analyse(job: Job, run: Run, files: list[ReadFile], progress: Progress) -> Commit:
    if not files:
        if run.files.filter(state=RunFile.State.QUESTION).exists():
            return lambda: withdraw(job, has_records=False)
        raise InputError(Message("job.nothing_read" if run.files.exists() else "job.no_files"))
    report, catalog = new_report(run, job), Catalog.of(run.team_id)
    report.toolchain = to_json(toolchain_of(records_of(files), options_of(run).toolchain))
    answer_with = answer_retrospective if any(isinstance(read.record, Trials) for read in files) else answer_journey
    answer = answer_with(report, files, progress)
    share_files(report.folder, _earlier_folders(run, files))
    report.inputs = to_json({"files": list(map(_cited, files)), "options": options_of(run), **answer.inputs})
    return lambda: publish(job, report, answer, catalog)


def new_report(run: Run, job: Job) -> Report:
    id = reports_tried(job)[-1].id
    return Report(id=id, team=run.team, run=run, number=run.revision, title=run.title, analysis_version=__version__)


def _earlier_folders(run: Run, files: list[ReadFile]) -> list[Path]:
    """A run with one log has the very trials that were parsed from it."""
    logs = [read.file for read in files if isinstance(read.record, Trials)]
    parsed = [logs[0].upload.cache_folder] if len(logs) == 1 else []
    return [*parsed, *([Report(id=run.current_report_id).folder] if run.current_report_id else [])]


def _nothing() -> None:
    pass


def _cited(read: ReadFile) -> dict[str, object]:
    return {"path": read.file.path, "sha256": read.file.upload.sha256, "answers": answers_of(read.file)}

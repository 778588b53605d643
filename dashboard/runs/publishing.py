"""What a run counts for: its new report, or nothing where its files and options no longer give one."""

from django.db import transaction
from django.utils import timezone

from dashboard.catalog.lookup import Catalog, lock_catalog
from dashboard.catalog.models import Operator
from dashboard.jobs.models import Job
from dashboard.jobs.queue import is_overtaken
from dashboard.runs.answer import Answer
from dashboard.runs.catalog_changes import outdated
from dashboard.runs.intake import reanalyse_many
from dashboard.runs.models import Report, Run
from dashboard.runs.signals import evidence_changed, report_published


def publish(job: Job, report: Report, answer: Answer, catalog: Catalog) -> None:
    """`catalog` is as it stood when the job began."""
    run = _locked(job)
    if run is None or run.reports.filter(number__gte=report.number).exists():
        return
    report.save()
    operators = answer.store_rows()
    words = [*(operator.name for operator in operators), *answer.devices, *run.files.values_list("path", flat=True)]
    own = Run.objects.filter(id=run.id)
    own.update(
        current_report=report,
        devices="\n".join(answer.devices),
        search_text="\n".join([report.toolchain_label, *words, *answer.keywords])[:4000],
        updated=timezone.now(),
    )
    file_under(run, operators)
    report.run.refresh_from_db()
    report_published.send(Report, report=report)
    reanalyse_many(outdated(own, catalog, Catalog.of(run.team_id)))


@transaction.atomic
def withdraw(job: Job, *, has_records: bool) -> None:
    """While some file can be read, the last report stays for the forms that put the run right."""
    if run := _locked(job):
        if not has_records:
            Run.objects.filter(id=run.id).update(current_report=None, devices="", search_text="")
        file_under(run, [])


def file_under(run: Run, operators: list[Operator]) -> None:
    slugs = {operator.slug for operator in (*run.operators.only("slug"), *operators)}
    run.operators.set(operators)
    evidence_changed.send(Run, team_id=run.team_id, slugs=slugs, run_id=run.id)


def _locked(job: Job) -> Run | None:
    """None if the run is gone, or a newer job has spoken for it."""
    lock_catalog(job.team_id)
    run = Run.objects.select_for_update().filter(id=job.subject).first()
    return None if is_overtaken(job) else run

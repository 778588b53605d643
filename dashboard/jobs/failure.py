"""Ending a job as failed, and saying so."""

from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils import timezone

from attribution.records.messages import Message
from dashboard.jobs.models import Job

job_failed = Signal()  # job: with its error
attempt_ended = Signal()  # job: whether or not its result was stored


def fail(jobs: QuerySet[Job], error: Message) -> None:
    for job in jobs:
        if jobs.filter(id=job.id).update(state=Job.State.FAILED, error=error, finished=timezone.now()):
            job.refresh_from_db()
            job_failed.send_robust(Job, job=job)

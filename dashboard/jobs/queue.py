"""Asking for work, and seeing that none is forgotten.

A handler, named in settings.JOB_HANDLERS, is `handler(job, progress) -> commit`. It does the slow work and returns a
function that stores the result. That function runs in the transaction that ends the job, and only if this attempt
is still the current one, so a job takes effect once however often it is started.
"""

from collections.abc import Callable
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from attribution.records.messages import Message
from dashboard.jobs.failure import fail
from dashboard.jobs.models import Job

Progress = Callable[[float, Message], None]  # the share done, and what is being done
Commit = Callable[[], object]

MAX_ATTEMPTS = 2
LEASE = timedelta(seconds=45)
RESEND_AFTER = timedelta(seconds=15)
LOST = Message("job.lost")


def enqueue(kind: str, team_id: UUID, subject: UUID, **payload: Any) -> Job:
    with transaction.atomic():
        waiting = Job.objects.filter(kind=kind, subject=subject, payload=payload, state=Job.State.QUEUED)
        waiting.update(state=Job.State.REPLACED, finished=timezone.now())
        due = timezone.now() + RESEND_AFTER
        job = Job.objects.create(team_id=team_id, kind=kind, subject=subject, payload=payload, due=due)
        # If the broker is down, the sweep sends the message later.
        transaction.on_commit(lambda: send(job.id), robust=True)
    return job


def latest_job(subject: UUID) -> Job | None:
    return Job.objects.filter(subject=subject).order_by("-created").first()


def is_overtaken(job: Job) -> bool:
    """Whether a newer job of its kind and subject has ended. A late, older one must then change nothing."""
    newer = Job.objects.filter(kind=job.kind, subject=job.subject, created__gt=job.created)
    return newer.filter(state__in=[Job.State.DONE, Job.State.FAILED]).exists()


def send(job_id: UUID) -> None:
    from dashboard.jobs.celery import run_job

    run_job.apply_async([str(job_id)], retry=False)


def sweep(*, all_workers_lost: bool = False) -> None:
    """Take back the jobs of lost workers, and send again the messages that may have been lost."""
    now = timezone.now()
    overdue = Job.objects.all() if all_workers_lost else Job.objects.filter(due__lte=now)
    lost = overdue.filter(state=Job.State.RUNNING)
    if lost.exists():
        fail(lost.filter(attempt__gte=MAX_ATTEMPTS), LOST)
        lost.update(state=Job.State.QUEUED, stage=Message("job.restarting"), progress=0)
    for job_id in overdue.filter(state=Job.State.QUEUED).order_by("created").values_list("id", flat=True):
        send(job_id)
        Job.objects.filter(id=job_id, state=Job.State.QUEUED).update(due=now + RESEND_AFTER)

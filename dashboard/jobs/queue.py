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
from django.db.models import F, QuerySet
from django.utils import timezone

from attribution.records.messages import Message
from dashboard.jobs.failure import fail
from dashboard.jobs.lanes import Lane
from dashboard.jobs.models import CANCELLED, Job, line_of, running_in

Progress = Callable[[float, Message], None]  # the share done, and what is being done
Commit = Callable[[], object]

MAX_ATTEMPTS = 2
LEASE = timedelta(seconds=45)
RESEND_AFTER = timedelta(seconds=15)
SETTLE, SETTLE_AT_MOST = timedelta(seconds=2), timedelta(minutes=2)
LOST = Message("job.lost")


@transaction.atomic
def enqueue(kind: str, team_id: UUID, subject: UUID, lane: str = Lane.MEDIUM, /, **payload: Any) -> Job:
    waiting = Job.objects.filter(kind=kind, subject=subject, payload=payload, state=Job.State.QUEUED)
    waiting.update(state=Job.State.REPLACED, finished=timezone.now())
    place = {"lane": lane, "turn": _next_turn(lane, team_id), "due": timezone.now() + RESEND_AFTER}
    job = Job.objects.create(team_id=team_id, kind=kind, subject=subject, payload=payload, **place)
    transaction.on_commit(lambda: _announce(job), robust=True)  # if the broker is down, the sweep does it later
    return job


def enqueue_later(kind: str, team_id: UUID, subject: UUID, lane: str, delay: timedelta, /, **payload: Any) -> None:
    """The sweep puts it in line when it is due."""
    due = timezone.now() + delay
    Job.objects.create(team_id=team_id, kind=kind, subject=subject, payload=payload, lane=lane, due=due)


@transaction.atomic
def enqueue_when_settled(kind: str, team_id: UUID, subject: UUID, lane: str = Lane.MEDIUM) -> None:
    """For a job that reads all there is. It starts at once after one change, and only once after a burst of them."""
    same = Job.objects.filter(kind=kind, subject=subject)
    waiting = same.filter(state=Job.State.QUEUED, payload={})
    if waiting.update(lane=F("lane")):  # holds the row, so that the job cannot start before this change is committed
        now = timezone.now()
        waiting.filter(created__gt=now - SETTLE_AT_MOST).update(turn=None, lane=lane, due=now + SETTLE)
    elif same.filter(state=Job.State.RUNNING).exists():
        enqueue_later(kind, team_id, subject, lane, SETTLE)
    else:
        enqueue(kind, team_id, subject, lane)


def cancel(job: Job) -> None:
    """One that is running stops when it next reports progress, and stores no result."""
    pending = Job.objects.filter(id=job.id, state__in=[Job.State.QUEUED, Job.State.RUNNING])
    pending.update(state=Job.State.FAILED, error=CANCELLED, finished=timezone.now())


def latest_job(subject: UUID) -> Job | None:
    return Job.objects.filter(subject=subject).order_by("-created").first()


def is_overtaken(job: Job) -> bool:
    """Whether a newer job of its kind and subject has ended. A late, older one must then change nothing."""
    newer = Job.objects.filter(kind=job.kind, subject=job.subject, created__gt=job.created)
    return any(not one.is_cancelled for one in newer.filter(state__in=[Job.State.DONE, Job.State.FAILED]))


def send(lane: str) -> None:
    """Wakes one of the lane's processes, which works until the line is empty."""
    from dashboard.jobs.celery import queue_of, run_jobs

    run_jobs.apply_async([str(lane)], queue=queue_of(lane), retry=False)


def give_back(worker: UUID) -> None:
    """After a clean stop, which is no fault of the jobs."""
    _requeue(Job.objects.filter(state=Job.State.RUNNING, worker=worker), restarts=F("restarts") + 1)


def sweep(*, all_workers_lost: bool = False) -> None:
    """Take back the jobs of lost workers, put in line those that are due, and wake a lane that has stalled."""
    running = Job.objects.filter(state=Job.State.RUNNING)
    lost = running if all_workers_lost else running.filter(due__lte=timezone.now())
    if lost.exists():
        fail(lost.filter(attempt__gte=F("restarts") + MAX_ATTEMPTS), LOST)
        _requeue(lost)
    for lane in Lane:
        _sweep_lane(lane)


def _sweep_lane(lane: str) -> None:
    now = timezone.now()
    due = Job.objects.filter(state=Job.State.QUEUED, lane=lane, turn=None, due__lte=now)
    alive = running_in(lane).filter(due__gt=now + LEASE - RESEND_AFTER)  # its lease was renewed lately
    if due.exists():
        for id, team_id, attempt in due.order_by("created").values_list("id", "team", "attempt"):
            turn = _first_turn(lane) if attempt else _next_turn(lane, team_id)  # one that had begun stays in front
            due.filter(id=id).update(turn=turn, due=now + RESEND_AFTER)
        send(lane)
    elif (first := line_of(lane).only("due").first()) and first.due <= now and not alive.exists():
        line_of(lane).filter(id=first.id).update(due=now + RESEND_AFTER)
        send(lane)


def _requeue(jobs: QuerySet[Job], **more: Any) -> None:
    again = {"state": Job.State.QUEUED, "turn": None, "due": timezone.now()}
    jobs.update(stage=Message("job.restarting"), progress=0, **again, **more)


def _announce(job: Job) -> None:
    """Whoever takes a job that is ahead of it comes back for this one, but may be about to start a long one."""
    if not job.ahead()[1:].exists():
        send(job.lane)


def _first_turn(lane: str) -> int:
    return line_of(lane).values_list("turn", flat=True).first() or 0


def _next_turn(lane: str, team_id: UUID) -> int:
    last = line_of(lane).filter(team=team_id).order_by("-turn").values_list("turn", flat=True).first()
    return _first_turn(lane) if last is None else last + 1

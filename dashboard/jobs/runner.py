"""Working through a line. For each job: claim it, hold its lease, and commit if the attempt is still current."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string
from kombu.exceptions import OperationalError

from attribution.records.errors import InputError
from attribution.records.messages import Message
from dashboard.jobs import queue
from dashboard.jobs.failure import attempt_ended, fail
from dashboard.jobs.models import Job, line_of
from dashboard.jobs.queue import LEASE, Progress
from dashboard.site.disk import is_disk_full

HEARTBEAT_S = 0.4
SHIFT_S = 5  # then a process returns to Celery, which replaces it if it has grown large
log = logging.getLogger(__name__)


class Abandoned(BaseException):
    """The job was cancelled, deleted or given to another worker. No handler is to catch this."""


def work(lane: str, worker: UUID | None = None) -> None:
    waiting, until = line_of(lane).values_list("id", flat=True), time.monotonic() + SHIFT_S
    if waiting[1:].exists():
        wake(lane)
    while job_id := waiting.first():
        if time.monotonic() > until:
            return wake(lane)
        attempt(job_id, worker)
    return None


def wake(lane: str) -> None:
    with suppress(OperationalError):  # the broker is down; the sweep wakes a lane that has stalled
        queue.send(lane)


def attempt(job_id: UUID | str, worker: UUID | None = None) -> None:
    job = _claim(job_id, worker)
    if job is None:
        return
    mine = Job.objects.filter(id=job.id, state=Job.State.RUNNING, attempt=job.attempt)
    try:
        with _heartbeat(mine) as progress:
            commit = import_string(settings.JOB_HANDLERS[job.kind])(job, progress)
        with transaction.atomic():
            if mine.update(state=Job.State.DONE, progress=1, finished=timezone.now()):
                commit()
    except Abandoned:
        pass
    except Exception as error:
        if not isinstance(error, InputError):
            log.exception("Job %s failed", job.id)
        fail(mine, explain(error))
    finally:
        attempt_ended.send_robust(Job, job=job)


def explain(error: Exception) -> Message:
    if isinstance(error, InputError):
        return error.message
    if is_disk_full(error):
        return Message("job.disk_full")
    if isinstance(error, MemoryError):
        return Message("job.out_of_memory")
    return Message("job.fault", kind=type(error).__name__)


def _claim(job_id: UUID | str, worker: UUID | None) -> Job | None:
    waiting = Job.objects.filter(id=job_id, state=Job.State.QUEUED)
    job = waiting.first()
    if job is None:
        return None
    lease = {"worker": worker, "attempt": job.attempt + 1, "due": timezone.now() + LEASE}
    claimed = waiting.filter(attempt=job.attempt).update(
        state=Job.State.RUNNING, stage=Message("job.starting"), **lease
    )
    job.attempt += 1
    return job if claimed else None


@contextmanager
def _heartbeat(mine: QuerySet[Job]) -> Iterator[Progress]:
    """One thread renews the lease and publishes progress, so reporting progress costs the handler nothing."""
    latest: dict[str, float | Message] = {}
    stop, abandoned = threading.Event(), threading.Event()

    def beat() -> None:
        while not stop.wait(HEARTBEAT_S):
            with suppress(DatabaseError):  # a missed beat is harmless until the lease runs out
                if not mine.update(due=timezone.now() + LEASE, **latest):
                    abandoned.set()
        connection.close()

    def progress(share: float, stage: Message) -> None:
        if abandoned.is_set():
            raise Abandoned
        latest.update(progress=share, stage=stage)

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield progress
    finally:
        stop.set()
        thread.join()

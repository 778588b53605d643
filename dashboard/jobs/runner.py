"""One attempt at one job: claim it, hold its lease, and commit only if the attempt is still current."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from attribution.records.errors import InputError
from attribution.records.messages import Message
from dashboard.jobs.failure import fail
from dashboard.jobs.models import Job
from dashboard.jobs.queue import LEASE, Progress
from dashboard.site.disk import is_disk_full

HEARTBEAT_S = 0.4
log = logging.getLogger(__name__)


def attempt(job_id: UUID | str) -> None:
    job = _claim(job_id)
    if job is None:
        return
    mine = Job.objects.filter(id=job.id, state=Job.State.RUNNING, attempt=job.attempt)
    try:
        with _heartbeat(mine) as progress:
            commit = import_string(settings.JOB_HANDLERS[job.kind])(job, progress)
        with transaction.atomic():
            if mine.update(state=Job.State.DONE, progress=1, finished=timezone.now()):
                commit()
    except Exception as error:
        if not isinstance(error, InputError):
            log.exception("Job %s failed", job.id)
        fail(mine, explain(error))


def explain(error: Exception) -> Message:
    if isinstance(error, InputError):
        return error.message
    if is_disk_full(error):
        return Message("job.disk_full")
    if isinstance(error, MemoryError):
        return Message("job.out_of_memory")
    return Message("job.fault", kind=type(error).__name__)


def _claim(job_id: UUID | str) -> Job | None:
    waiting = Job.objects.filter(id=job_id, state=Job.State.QUEUED)
    job = waiting.first()
    if job is None:
        return None
    claimed = waiting.filter(attempt=job.attempt).update(
        state=Job.State.RUNNING, attempt=job.attempt + 1, due=timezone.now() + LEASE, stage=Message("job.starting")
    )
    job.attempt += 1
    return job if claimed else None


@contextmanager
def _heartbeat(mine: QuerySet[Job]) -> Iterator[Progress]:
    """One thread renews the lease and publishes progress, so reporting progress costs the handler nothing."""
    latest: dict[str, float | Message] = {}
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(HEARTBEAT_S):
            with suppress(DatabaseError):  # a missed beat is harmless until the lease runs out
                mine.update(due=timezone.now() + LEASE, **latest)
        connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield lambda share, stage: latest.update(progress=share, stage=stage)
    finally:
        stop.set()
        thread.join()

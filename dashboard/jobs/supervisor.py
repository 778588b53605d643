"""What `start` does besides serving pages: keep a worker alive, and sweep for forgotten jobs."""

import logging
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import close_old_connections

from dashboard import paths
from dashboard.jobs.queue import sweep

SWEEP_EVERY_S = 1
STOP_WITHIN_S = 8
log = logging.getLogger(__name__)


@contextmanager
def supervising(*, with_worker: bool) -> Iterator[None]:
    stop = threading.Event()
    thread = threading.Thread(target=_supervise, args=[_start_worker() if with_worker else None, stop], daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(STOP_WITHIN_S)


def _start_worker() -> subprocess.Popen[bytes]:
    launch = f"import sys; sys.path.insert(0, {str(paths.PACKAGE.parent)!r}); from retrotune.cli import main; main()"
    command = [sys.executable, "-P", "-c", launch, "worker", "--supervised", "--data", str(settings.DATA_DIR)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)


def _supervise(worker: subprocess.Popen[bytes] | None, stop: threading.Event) -> None:
    # On one machine a new worker means that no earlier one is left, so there is no lease to wait for.
    alone = worker is not None and not settings.REDIS_URL
    restarted = True
    while not stop.is_set():
        try:
            if worker is not None and worker.poll() is not None:
                log.warning("The worker stopped; starting another")
                worker, restarted = _start_worker(), True
            close_old_connections()
            lost, restarted = alone and restarted, False
            sweep(all_workers_lost=lost)
        except Exception as error:
            log.warning("Could not sweep for jobs, will try again: %s", error)
        stop.wait(SWEEP_EVERY_S)
    if worker is not None:
        worker.communicate()  # closes its input, at which it gives its jobs back and ends

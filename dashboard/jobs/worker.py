"""A worker: one Celery worker for each lane, which start and stop together."""

import gc
import multiprocessing
import os
import signal
import threading
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import wait

from django.conf import settings
from django.utils.module_loading import import_string

from dashboard.jobs import queue, runner
from dashboard.jobs.celery import WORKER, app, queue_of
from dashboard.jobs.lanes import NICENESS, Lane

STOPS = (signal.SIGINT, signal.SIGTERM)
QUIET = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]


def serve(jobs_per_lane: int) -> int:
    """The exit status: 0 after a clean stop, 1 if a lane has died."""
    _import_before_forking()
    lanes = [multiprocessing.get_context("fork").Process(target=_serve, args=[lane, jobs_per_lane]) for lane in Lane]
    for lane in lanes:
        lane.start()
    asked_to_stop, ask = os.pipe()
    for stop in STOPS:
        signal.signal(stop, lambda *_: os.write(ask, b"."))
    is_clean = asked_to_stop in wait([asked_to_stop, *(lane.sentinel for lane in lanes)])
    for lane in lanes:
        lane.kill()
        with suppress(ProcessLookupError):
            os.killpg(lane.pid or os.getpid(), signal.SIGKILL)
    if is_clean:
        queue.give_back(WORKER)
    return int(not is_clean)


def _import_before_forking() -> None:
    """So that no job waits for imports, and all processes share their pages."""
    for handler in settings.JOB_HANDLERS.values():
        import_string(handler)
    for module in ("celery.bin.celery", "celery.apps.worker", "celery.concurrency.prefork", "celery.worker.consumer"):
        import_module(module)
    gc.freeze()


def _serve(lane: Lane, jobs: int) -> None:
    os.setpgid(0, 0)  # so that its job processes can be ended with it
    os.nice(NICENESS[lane])
    threading.Thread(target=_end_with_parent, daemon=True).start()
    runner.wake(lane)  # an earlier worker may have taken the messages with it
    app.start(["--quiet", "worker", f"--concurrency={jobs}", f"--queues={queue_of(lane)}", *QUIET])


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.killpg(0, signal.SIGKILL)

"""`worker`: runs the jobs."""

import argparse
import os
import signal
import threading
import warnings

from attribution.records.messages import say
from attribution.text.language import ENGLISH, speaking
from retrotune.commands.installation import add_data_option, open_installation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_option(parser)
    parser.add_argument("--jobs", type=int, default=2, help=say("help.worker_jobs"))
    parser.add_argument("--supervised", action="store_true", help=argparse.SUPPRESS)


def run(args: argparse.Namespace) -> int:
    if args.supervised:
        threading.Thread(target=_end_with_supervisor, daemon=True).start()
    os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
    # Celery warns root against pickled messages; these are JSON, and hold only a lane's name.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    open_installation(args)

    from dashboard.jobs.worker import serve

    with speaking(ENGLISH):  # or the jobs would inherit this terminal's language
        return serve(args.jobs)


def _end_with_supervisor() -> None:
    """`start` holds the other end of standard input, which closes however that process ends."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)

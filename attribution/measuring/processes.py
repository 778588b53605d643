"""Starts a program, and leaves nothing of it running."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from attribution.measuring.template import Filled

MOST_READ = 1 << 20  # bytes, from the end of each stream


class Finished(NamedTuple):
    status: int | None  # negative for a signal; None where it ran out of time
    output: str
    errors: str
    seconds: float


def run_program(command: Filled, environment: Mapping[str, str], timeout_s: float) -> Finished:
    """Its output goes to files: a pipe would stay open for as long as any child of it lives."""
    with TemporaryFile() as output, TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            command.arguments,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            env={**environment, **command.environment},
            start_new_session=True,
        )
        # Popen.wait's own time-out polls, which would blur a wall time.
        alarm = threading.Timer(min(timeout_s, threading.TIMEOUT_MAX), _end_group, [process.pid])
        try:
            alarm.start()
            status, seconds = process.wait(), time.perf_counter() - started
        finally:
            alarm.cancel()
            _end_group(process.pid)
            process.wait()
        is_late = seconds >= timeout_s and status == -signal.SIGKILL
        return Finished(None if is_late else status, _end_of(output), _end_of(errors), seconds)


def _end_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def _end_of(stream: IO[bytes]) -> str:
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - MOST_READ))
    return stream.read().decode(errors="replace")

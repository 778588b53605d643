"""The file that every run is appended to: a run sheet, with how and where each row was timed after its time."""

import csv
import fcntl
import io
import os
import shutil
import tempfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attribution.experiments.run_sheet import require_distinct, sheet_cells
from attribution.measuring.machine import Machine
from attribution.measuring.runs import Run
from attribution.records.csv_text import mark_for, to_csv
from attribution.records.errors import InputError, about_file, os_problem
from attribution.records.messages import Message
from attribution.records.sheet_columns import BENCHMARK, MARKER, MEASURED, STATUS, TIME
from attribution.records.toolchain import typed_toolchain
from attribution.records.values import Config


def signature_of(recipe: list[Any], machine: Machine) -> str:
    """A digest, since a command may hold a secret and the file is made to be shared."""
    return f"#{zlib.crc32(repr([recipe, machine.device, sorted(machine.toolchain.items())]).encode()):08x}"


class RunFile:
    """`earlier` is what it held. `open` makes it, and keeps others out of it."""

    def __init__(self, path: Path, workload: Sequence[str], params: Sequence[str], signature: str) -> None:
        self.path, self.workload, self._params, self._signature = path, list(workload), list(params), signature
        self._header = [*workload, MARKER, *params, STATUS, TIME, *MEASURED]
        require_distinct(self._header)
        self._descriptor: int | None = None
        self._start = to_csv(self._header, []).encode()
        self.earlier = self._whole_lines()
        rows = list(csv.DictReader(io.StringIO(self.earlier.decode("utf-8-sig", "replace"))))
        self.count, self.has_trials = len(rows), any(row[STATUS] == "ok" for row in rows)
        if any(row[BENCHMARK] != signature and row[STATUS] == "ok" for row in rows):
            raise self._error(Message("measure.other_benchmark"))

    def open(self) -> None:
        try:
            self._descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if self._whole_lines() != self.earlier:
                raise BlockingIOError
            os.ftruncate(self._descriptor, len(self.earlier))
        except BlockingIOError as error:
            raise self._error(Message("measure.in_use")) from error
        except OSError as error:
            raise self._error(Message("measure.cannot_write", cause=os_problem(error))) from error
        self._write(b"" if self.earlier else self._start)

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def append(self, workload: Config, run: Run, machine: Machine) -> None:
        own = [*sheet_cells(workload, self.workload), run.number, *sheet_cells(run.config, self._params)]
        outcome = ["ok" if run.time_us else "failed", run.time_us, run.failure]
        place = [machine.host, machine.device, typed_toolchain(machine.toolchain)]
        row = [*own, *outcome, run.purpose, run.sitting, self._signature, *place]
        self._write(to_csv(self._header, [row]).encode()[len(self._start) :])
        self.count, self.has_trials = self.count + 1, self.has_trials or bool(run.time_us)

    def _write(self, line: bytes) -> None:
        assert self._descriptor is not None
        try:
            if mark := mark_for(line.decode()).encode():
                self._start_with(mark)
            while line:
                line = line[os.write(self._descriptor, line) :]
            os.fsync(self._descriptor)
        except OSError as error:
            raise self._error(Message("measure.cannot_write", cause=os_problem(error))) from error

    def _start_with(self, mark: bytes) -> None:
        """Any row may be the first that needs it. The file is replaced whole, so a crash loses no run."""
        target = self.path.resolve()
        if (held := target.read_bytes()).startswith(mark):
            return
        with tempfile.NamedTemporaryFile("ab", dir=target.parent, delete=False) as draft:
            draft.write(mark + held)
            draft.flush()
            os.fsync(draft.fileno())
            fcntl.flock(draft, fcntl.LOCK_EX)
            shutil.copymode(target, draft.name)
            Path(draft.name).replace(target)
            self.close()
            self._descriptor = os.dup(draft.fileno())

    def _whole_lines(self) -> bytes:
        """Without a last row that a crash cut short."""
        try:
            data = self.path.read_bytes() if self.path.exists() else b""
        except OSError as error:
            raise self._error(Message("measure.cannot_write", cause=os_problem(error))) from error
        if data and data.removeprefix(b"\xef\xbb\xbf").splitlines()[:1] != self._start.splitlines():
            raise self._error(Message("measure.other_file"))
        return data[: data.rfind(b"\n") + 1]

    def _error(self, cause: Message) -> InputError:
        return InputError(about_file(str(self.path), cause))

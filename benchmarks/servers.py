"""Real servers on loopback, each on a free port with its own folder. The tests use them too."""

import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

import httpx
import psycopg

from dashboard.paths import ROOT

RETROTUNE = [sys.executable, "-m", "retrotune"]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(ready: Callable[[], object], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not ready():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.05)


def children(pid: int) -> list[int]:
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return [int(child) for task in tasks for child in (task / "children").read_text().split()]


def chromium_path() -> str | None:
    return os.environ.get("RETROTUNE_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")


def postgres_programs() -> Path | None:
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
    return Path(initdb).parent if initdb else None


class Site:
    """`start`, with its data in folder/data. `released` is a checkout of 0.1.0, to run in place of this one."""

    def __init__(self, folder: Path, *options: str, released: Path | None = None, **environment: str) -> None:
        self.root, self.program = (released, [sys.executable, "-m", "dashboard"]) if released else (ROOT, RETROTUNE)
        self.folder, self.options, self.port = folder, options, free_port()
        self.url, self.log = f"http://127.0.0.1:{self.port}", folder / "start.log"
        own = {"DJANGO_SETTINGS_MODULE": "dashboard.settings", "RETROTUNE_DATA": str(folder / "data")}
        self.environment = os.environ | own | environment

    def __enter__(self) -> Self:
        self.process = self.spawn("start", "--port", str(self.port), *self.options)
        wait_until(self._answers, "the site did not start")
        return self

    def __exit__(self, *error: object) -> None:
        self.process.send_signal(signal.SIGINT)
        self.process.wait(30)

    def spawn(self, *command: str) -> subprocess.Popen[bytes]:
        with self.log.open("a") as log:
            return subprocess.Popen(
                [*self.program, *command],
                cwd=self.root,
                env=self.environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def python(self, code: str) -> str:
        """Runs inside the installation, and returns what it printed."""
        command = [*self.program, "shell", "-v0", "-c", code]
        return subprocess.check_output(command, cwd=self.root, env=self.environment, text=True).strip()

    def ask(self, query: str) -> Any:
        """The first cell of its database's answer."""
        url, file = self.environment.get("DATABASE_URL"), self.folder / "data/retrotune.sqlite3"
        with closing(psycopg.connect(url) if url else sqlite3.connect(file)) as database:
            return database.execute(query).fetchall()[0][0]

    def wait_for_rest(self) -> None:
        while self.ask("SELECT count(*) FROM jobs_job WHERE state IN ('queued', 'running')"):
            time.sleep(0.25)

    @property
    def job_processes(self) -> list[int]:
        """Those of the small lane come first."""
        return [process for lane in children(children(self.process.pid)[0]) for process in children(lane)]

    @property
    def setup_link(self) -> str:
        return re.findall(rf"{self.url}/\S{{20,}}", self.log.read_text())[-1]

    def _answers(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"the site stopped:\n{self.log.read_text()}")
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", trust_env=False, timeout=60).is_success
        return False


class Postgres:
    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="retrotune-postgres-"))
        self.user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        port = free_port()
        self.url = f"postgres://retrotune@127.0.0.1:{port}/postgres"
        self._call("initdb", "-U", "retrotune", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
        self._call("pg_ctl", "start", "-w", "-l", "log", "-o", f"-p {port} -h 127.0.0.1 -k {self.folder} -F")
        return self

    def __exit__(self, *error: object) -> None:
        self._call("pg_ctl", "stop", "-m", "immediate")
        shutil.rmtree(self.folder)

    def _call(self, program: str, *arguments: str) -> None:
        command = [f"{postgres_programs()}/{program}", "-D", str(self.folder / "data"), *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)


class Redis:
    """Keeps nothing on disk, so a restart loses every message."""

    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def __enter__(self) -> Self:
        command = ["redis-server", "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_until(self._answers, "Redis did not start")
        return self

    def __exit__(self, *error: object) -> None:
        self.process.kill()
        self.process.wait()

    def _answers(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

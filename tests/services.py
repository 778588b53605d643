"""Real PostgreSQL and Redis servers, each on a free port with its own folder."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from tests.live import free_port, require


def postgres_programs():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return Path(found[-1]).parent if found[-1] else None


class Postgres:
    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="retrotune-postgres-"))
        self.user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        port = free_port()
        self.url = f"postgres://retrotune@127.0.0.1:{port}/postgres"
        self.call("initdb", "-U", "retrotune", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
        options = f"-p {port} -h 127.0.0.1 -k {self.folder} -F"
        self.call("pg_ctl", "start", "-w", "-l", self.folder / "log", "-o", options)
        return self

    def __exit__(self, *error):
        self.call("pg_ctl", "stop", "-m", "immediate")
        shutil.rmtree(self.folder)

    def call(self, program, *arguments):
        command = [postgres_programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)


class Redis:
    """Keeps nothing on disk, so a restart loses every message."""

    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def __enter__(self):
        command = ["redis-server", "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        for _ in range(300):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.1)
        raise AssertionError("Redis did not start")

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def postgres(request):
    require(request, postgres_programs(), "PostgreSQL")
    with Postgres() as server:
        yield server


@pytest.fixture
def redis(request):
    require(request, shutil.which("redis-server"), "Redis")
    with Redis() as server:
        yield server

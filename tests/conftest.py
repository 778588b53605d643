"""Fixtures for the whole suite. Those that need a real server or a browser are in tests/live.py."""

import os
import re
from pathlib import Path

import pytest
from django.core.cache import cache
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from dashboard.jobs import queue, runner
from dashboard.jobs.models import Job
from dashboard.teams.models import Membership, Role, Team, User

pytest_plugins = ["tests.live"]
PASSWORD = "tile-sizes-all-day"
os.environ["LANGUAGE"] = "en"  # commands follow the locale, and tests quote their English


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="fail, not skip, without Chromium, PostgreSQL or Redis")


class PageClient(Client):
    """A page's `text` is without the formatter's line breaks, which would hide a phrase from `in` and `not in`."""

    def request(self, **request):
        response = super().request(**request)
        if not response.streaming and response.get("Content-Type", "").startswith("text/html"):
            response.text = re.sub(r"\n +", " ", re.sub(r"\n +>", ">", response.text))
        return response


def member(name, team, role):
    user = User.objects.create_user(name, password=PASSWORD)
    Membership.objects.create(team=team, user=user, role=role)
    return user


@pytest.fixture
def team(db, monkeypatch):
    monkeypatch.setattr(queue, "send", lambda lane: None)  # tests run jobs themselves, with run_jobs
    cache.clear()
    return Team.objects.create(name="Kernels")


@pytest.fixture
def owner(team):
    return member("owner", team, Role.OWNER)


@pytest.fixture
def teammate(team):
    return member("teammate", team, Role.EDITOR)


@pytest.fixture
def viewer(team):
    return member("viewer", team, Role.VIEWER)


@pytest.fixture
def stranger(team):
    """Signed in, and the owner of another team."""
    return member("stranger", Team.objects.create(name="Elsewhere"), Role.OWNER)


@pytest.fixture
def client():
    return PageClient()


@pytest.fixture
def signed_in(db):
    def client_of(user):
        client = PageClient()
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        return client

    return client_of


@pytest.fixture
def run_jobs(team):
    def run_all():
        while job := Job.objects.filter(state=Job.State.QUEUED).order_by("created").first():
            runner.attempt(job.id)

    return run_all


@pytest.fixture
def make_run(team, owner, run_jobs):
    """make_run(PATH or (name, text), ..., title="", **RunOptions) gives the run, analysed."""

    def make(*files, title="", **options):
        from attribution.retrospective.options import RunOptions
        from dashboard.runs.intake import create_run

        run = create_run(team, owner, [_named_upload(file) for file in files], title, RunOptions(**options))
        run_jobs()
        run.refresh_from_db()
        return run

    return make


def _named_upload(file):
    name, content = (file.name, file.read_bytes()) if isinstance(file, Path) else file
    return name, SimpleUploadedFile("upload", content.encode() if isinstance(content, str) else content)

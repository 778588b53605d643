"""A real `start` process and a real Chromium."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import pytest

from tests.data import ROOT


def require(request, present, what):
    if not present:
        (pytest.fail if request.config.getoption("--all") else pytest.skip)(f"{what} is missing")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Site:
    """`manage.py start` on an empty data folder."""

    def __init__(self, folder, **environment):
        self.folder, self.environment = folder, environment
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = folder / "start.log"

    def __enter__(self):
        command = [sys.executable, "-c", "from dashboard.cli import main; main()", "start"]
        command += ["--port", str(self.port), "--data", str(self.folder / "data")]
        environment = os.environ | {"DJANGO_SETTINGS_MODULE": "dashboard.settings"} | self.environment
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, cwd=ROOT, env=environment, stdout=log, stderr=log)
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                httpx.get(f"{self.url}/healthz", trust_env=False, timeout=60)
                return self
            time.sleep(0.1)
        self.process.kill()
        raise AssertionError(f"the site did not start:\n{self.log.read_text()}")

    def __exit__(self, *error):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(30)

    @property
    def setup_link(self):
        return re.search(rf"{self.url}/\S{{20,}}", self.log.read_text()).group()


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as running:
        yield running


@pytest.fixture
def browser(request):
    from playwright.sync_api import sync_playwright

    path = os.environ.get("RETROTUNE_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    require(request, path, "Chromium (on PATH, or in RETROTUNE_CHROMIUM)")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path)
        yield launched
        launched.close()


@pytest.fixture
def new_page(browser):
    """new_page(**context options) is a page with its own cookies. A console error, or a request that
    leaves this machine, fails the test; a test that expects an error clears `page.problems`."""
    pages = []

    def open_page(**options):
        page = browser.new_context(**{"viewport": {"width": 1280, "height": 900}} | options).new_page()
        page.set_default_timeout(60_000)
        page.problems = []
        local = ("http://127.0.0.1:", "data:", "blob:", "file:")
        page.on("console", lambda message: message.type == "error" and page.problems.append(message.text))
        page.on("pageerror", lambda error: page.problems.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith(local) or page.problems.append(sent.url))
        pages.append(page)
        return page

    yield open_page
    assert [problem for page in pages for problem in page.problems] == []


def wait_for_charts(page):
    """Scrolls every visible chart into view, and returns how many were drawn."""
    page.wait_for_selector("[data-chart]")
    charts = page.locator("[data-chart]:visible").all()
    for chart in charts:
        chart.scroll_into_view_if_needed()
        chart.locator("canvas").first.wait_for(state="attached")
    return len(charts)

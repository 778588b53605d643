"""Fixtures for a real `start` process, real PostgreSQL and Redis, and a real Chromium."""

import shutil

import pytest

from benchmarks.servers import Postgres, Redis, Site, chromium_path, postgres_programs


def require(request, present, what):
    if not present:
        (pytest.fail if request.config.getoption("--all") else pytest.skip)(f"{what} is missing")


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as running:
        yield running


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


@pytest.fixture
def browser(request):
    from playwright.sync_api import sync_playwright

    path = chromium_path()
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

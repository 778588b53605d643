"""Following a site's links, and timing every kind of page, chart and download that they reach.

A page or chart is loaded once in each language, over loopback, so no cache flatters it.
"""

import html
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import parse_qsl, urljoin, urlsplit

import httpx
from playwright.sync_api import Page, sync_playwright

from attribution.text.language import ENGLISH, LANGUAGES
from benchmarks.member import Member
from benchmarks.servers import chromium_path

LINK = re.compile(r'(?:href|hx-get|data-chart)="([/?][^"#]*)')
LEFT_ALONE = re.compile(r"^/static/|^/api/v1/docs|[?&]lang=|export\.html")  # benchmarks.jobs times the HTML export
DOWNLOAD = re.compile(r"\.(csv|md)\b|/download/|/exports/|[?&]export=")
ID = re.compile(r"[0-9a-f-]{12,}|\b\d+\b")
BUDGET_MS = 100


class Load(NamedTuple):
    ms: float
    kind: str
    group: str
    size: int
    language: str


@contextmanager
def browser_of(member: Member) -> Iterator[Page]:
    url = str(member.http.base_url)
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=chromium_path()).new_context(base_url=url)
        context.add_cookies([{"name": name, "value": value, "url": url} for name, value in member.http.cookies.items()])
        context.set_default_timeout(300_000)
        yield context.new_page()


def kind_of(url: str) -> str:
    """Of pages that differ only in a shape or a filter's value, one will do."""
    parts = urlsplit(url)
    return "?".join([ID.sub("*", parts.path), *sorted({name for name, _ in parse_qsl(parts.query)})])


def _load(member: Member, url: str, language: str) -> httpx.Response:
    """What if is asked for as a page does it, until a job has fitted its model."""
    headers = {"Accept-Language": language} | ({"HX-Request": "true"} if "/what-if/" in url else {})
    response = member.http.get(url, headers=headers, follow_redirects=False)
    if "HX-Request" in headers and "what-if-waiting" in response.text:
        time.sleep(0.3)
        return _load(member, url, language)
    return response.raise_for_status() if response.is_error else response


def crawl(member: Member, first: list[str], within: str) -> Iterator[Load]:
    """Links are followed where they match `within`."""
    waiting, seen = list(first), set()
    for url in waiting:
        kind = kind_of(url)
        group = "download" if DOWNLOAD.search(url) else "chart" if ".json" in url else "page"
        if (key := kind.partition("?")[0] if group == "download" else kind) in seen:
            continue
        seen.add(key)
        for language in [ENGLISH] if group == "download" else LANGUAGES:
            response = _load(member, url, language)
            yield Load(response.elapsed.total_seconds() * 1000, kind, group, len(response.content), language)
        if response.is_redirect:
            waiting.insert(waiting.index(url) + 1, response.headers["Location"])
        elif group == "page":
            links = (urljoin(url, html.unescape(link)) for link in LINK.findall(response.text))
            waiting += [link for link in links if re.match(within, link) and not LEFT_ALONE.search(link)]


def slowest(member: Member, *starts: list[str], within: str = "/(reports|runs|operators)/.") -> str:
    loads, lines = sorted((load for first in starts for load in crawl(member, first, within)), reverse=True), []
    for group in ("page", "chart", "download"):
        if own := [load for load in loads if load.group == group]:
            over = {load.kind: round(load.ms) for load in reversed(own) if load.ms > BUDGET_MS}
            lines.append(
                f"  slowest {group} of {len(own)}: {own[0].ms:.0f} ms ({own[0].kind}), "
                f"at most {max(load.size for load in own) / 1000:.0f} kB" + f"; over budget: {over}" * bool(over)
            )
    return "\n".join(lines)

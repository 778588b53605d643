"""Following a site's links, and timing every kind of page, chart and download that they reach.

Each is loaded once in each language, over loopback, so no cache flatters it.
"""

import html
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import parse_qsl, urljoin, urlsplit

from playwright.sync_api import Page, sync_playwright

from attribution.text.language import LANGUAGES
from benchmarks.member import Member
from benchmarks.servers import chromium_path

LINK = re.compile(r'(?:href|hx-get|data-chart)="([/?][^"#]*)')
LEFT_ALONE = re.compile(r"^/static/|^/api/v1/docs|[?&]lang=|export\.html")  # benchmarks.jobs times the HTML export
ID = re.compile(r"[0-9a-f-]{12,}|\b\d+\b")
BUDGET_MS = 100


class Load(NamedTuple):
    ms: float
    kind: str
    group: str
    size: int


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


def crawl(member: Member, first: list[str], within: str) -> Iterator[Load]:
    """Links are followed where they match `within`."""
    waiting, seen = list(first), set()
    for url in waiting:
        if (kind := kind_of(url)) in seen:
            continue
        seen.add(kind)
        for language in LANGUAGES:
            response = member.http.get(url, headers={"Accept-Language": language}, follow_redirects=False)
            if response.is_error:
                response.raise_for_status()
            is_download = "Content-Disposition" in response.headers
            group = "download" if is_download else "chart" if kind.partition("?")[0].endswith(".json") else "page"
            yield Load(response.elapsed.total_seconds() * 1000, kind, group, len(response.content))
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
                f"  slowest of {len(own) // len(LANGUAGES)} {group}s: {own[0].ms:.0f} ms ({own[0].kind}), "
                f"at most {max(load.size for load in own) / 1000:.0f} kB" + f"; over budget: {over}" * bool(over)
            )
    return "\n".join(lines)

"""Follows every link of a team whose every name is hostile, and reads each answer as its consumer would."""

import ast
import csv
import io
import json
import re
from collections import Counter, deque
from html.parser import HTMLParser
from urllib.parse import parse_qs, urlencode, urljoin, urlsplit

import yaml
from django.urls import is_valid_path, resolve
from markdown_it import MarkdownIt

from attribution.guide.exports import EXPORTS
from dashboard.api.tokens import issue_token
from tests.url_rules import RULES
from tests.world import HOSTILE, MARK

LINKS = ("href", "data-chart", "hx-get")
RENDERED_AS_HTML = {"Div": "text", "Paragraph": "text", "TableColumn": "title", "HoverTool": "tooltips"}
NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.links, self.faults, self.script = [], [], None
        self.feed(text)

    def handle_starttag(self, tag, pairs):
        attributes = dict(pairs)
        self.links += [attributes[name] for name in LINKS if attributes.get(name)]
        self.script = attributes.get("type", "code") if tag == "script" else None
        if tag == "img" or any(re.search(r"^on|[\"'`<]", name) for name in attributes):
            self.faults.append(f"live markup: {self.get_starttag_text()[:80]}")

    def handle_endtag(self, tag):
        self.script = None

    def handle_data(self, data):
        if self.script == "application/json":
            self.faults += json_faults(data)
        elif self.script and f"{MARK}()" in data:
            self.faults.append("a live script")


def json_faults(text):
    faults = []

    def look_at(model):
        field = RENDERED_AS_HTML.get(model["name"]) if isinstance(model.get("name"), str) else None
        if field and MARK in str(model.get("attributes", {}).get(field)):
            faults.append(f"Bokeh's {model['name']} renders it as HTML")
        return model

    json.loads(text, object_hook=look_at)
    return faults


def csv_faults(text):
    cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    return [f"a formula: {cell}" for cell in cells if cell.startswith(tuple("=+-@")) and not NUMBER.fullmatch(cell)]


def python_faults(text):
    return ["live code" for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name) and node.id == MARK]


READERS = {
    "text/html": lambda text: Page(text).faults,
    "text/markdown": lambda text: Page(MarkdownIt("commonmark").enable("table").render(text)).faults,
    "text/csv": csv_faults,
    "text/x-python": python_faults,
    "application/json": json_faults,
    "application/yaml": lambda text: (
        [] if HOSTILE in json.dumps(yaml.safe_load(text)).replace('\\"', '"') else ["altered"]
    ),
    "application/octet-stream": lambda text: [],  # an upload, handed back as it came
}


def header_faults(response):
    unquoted = {name: re.sub(r'filename="(\\.|[^"\\])*"', "", value) for name, value in response.items()}
    return [f"the header {name}: {value}" for name, value in unquoted.items() if re.search(r'[<>"\n]', value)]


def kind_of(url):
    """Links that differ only in which run, shape or token they name are followed once."""
    parts = urlsplit(url)
    match = resolve(parts.path)
    return match.route, *(match.kwargs.get(name) for name in ("name", "kind")), *parse_qs(parts.query)


def crawl(client, start):
    waiting, seen = deque(start), set(map(kind_of, start))
    while waiting:
        url = waiting.popleft()
        response = client.get(url)
        text = response.getvalue().decode(errors="replace")
        yield url, response, text
        is_page = response["Content-Type"].startswith("text/html") and "Content-Disposition" not in response
        links = Page(text).links if is_page and not url.startswith("/s/") else []
        for link in [*links, response.get("Location", url)]:
            target = urljoin(url, link).partition("#")[0]
            if is_new_page(target) and kind_of(target) not in seen:
                seen.add(kind_of(target))
                waiting.append(target)


def is_new_page(target):
    """Every HTML export is among the starting points, and is slow to make."""
    return target.startswith("/") and ".html" not in target and is_valid_path(urlsplit(target).path)


def test_the_readers_see_text_that_comes_alive():
    assert all(READERS[kind](HOSTILE) for kind in ("text/html", "text/markdown", "text/csv"))
    assert Page(f'<a title="{HOSTILE}">').faults and python_faults(f"{MARK}()")
    assert json_faults(json.dumps({"name": "Div", "attributes": {"text": HOSTILE}}))


def test_hostile_text_stays_text_everywhere(world, owner, signed_in, run_jobs):
    run_jobs()
    client, faults, carrying = signed_in(owner), [], Counter()
    client.raise_request_exception = False
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {issue_token(owner.memberships.get(), HOSTILE)}"
    queries = {"api/v1/recommend": "?" + urlencode({"operator": f"{HOSTILE} matmul", "for": "M=256,N=256,K=256"})}
    start = [rule.url(world) + queries.get(rule.route, "") for rule in RULES if rule.get is not None]
    start += [f"/operators/{world['operator']}/exports/{name}/" for name, export in EXPORTS.items() if not export.files]
    for url, response, text in crawl(client, start):
        kind = response["Content-Type"].partition(";")[0]
        carrying[kind] += MARK in text
        broken = [f"status {response.status_code}"] * (response.status_code >= 400)
        faults += [f"{url}: {fault}" for fault in {*broken, *header_faults(response), *READERS[kind](text)}]
    assert not faults, "\n".join(faults)
    assert all(carrying[kind] for kind in READERS), carrying

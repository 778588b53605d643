"""Following every link of the site, and finding the English in what it shows."""

import json
import re
from collections import Counter
from html.parser import HTMLParser
from urllib.parse import parse_qsl, urljoin, urlsplit

SHOWN_ATTRIBUTES = {"aria-label", "title", "placeholder", "alt", "data-confirm", "data-label"}
LINK_ATTRIBUTES = {"href", "data-chart", "hx-get"}
NOT_PROSE = {"code", "pre", "script", "style", "textarea"}
ID = "[0-9a-f-]{20,}"
PHRASE = re.compile(r"(?<![\w./=-])[A-Za-z][a-z]*,? [a-z]{2,}(?![\w=/(-])", re.ASCII)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.texts, self.links, self.within = [], [], Counter()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.within[tag] += 1
        self.texts += [value for name, value in attributes if name in SHOWN_ATTRIBUTES and value]
        self.links += [value for name, value in attributes if name in LINK_ATTRIBUTES and value]

    def handle_endtag(self, tag):
        self.within[tag] -= 1

    def handle_data(self, data):
        if not any(self.within[tag] for tag in NOT_PROSE):
            self.texts.append(" ".join(data.split()))


def texts_of_chart(held):
    if isinstance(held, dict):
        return texts_of_chart([value for name, value in held.items() if "font" not in name and name != "code"])
    if isinstance(held, list):
        return [text for item in held for text in texts_of_chart(item)]
    return [re.sub(r"<[^>]*>", "\n", held)] if isinstance(held, str) else []


def crawl(client, addresses, follow_links=True):
    """Each address with the texts that it shows. Of pages that differ only in a shape or a filter, one will do."""
    waiting, kinds = list(addresses), set()
    for address in waiting:
        if (kind := _kind(address)) in kinds:
            continue
        kinds.add(kind)
        response = client.get(address, follow=True)
        assert response.status_code < 500, address
        if "html" in response["Content-Type"]:
            page = Page(response.getvalue().decode())
            links = {urljoin(address, link).partition("#")[0] for link in page.links}
            waiting += sorted(link for link in links - set(waiting) if follow_links and _is_for_reading(link))
            yield address, page.texts
        elif "markdown" in response["Content-Type"]:
            yield address, re.sub(r"(?s)```.*?```|`[^`]*`", "", response.getvalue().decode()).splitlines()
        elif "json" in response["Content-Type"] and ".json" in address:
            yield address, texts_of_chart(json.loads(response.getvalue()))


def _kind(address):
    """Every report, operator and manual is a kind of its own. The pages and charts under them are not."""
    parts = urlsplit(address)
    if not parts.query and re.fullmatch(rf"/\w+/{ID}/", parts.path):
        return parts.path
    return re.sub(rf"{ID}|\d+", "", parts.path), *sorted(name for name, _ in parse_qsl(parts.query))[:1]


def _is_for_reading(link):
    is_data = re.search(r"^/(static|api)/|[?&]lang=|\.(csv|py|html|zip)\b|/download", link)
    return link.startswith("/") and not is_data

"""No page holds an English sentence when the browser asks for Chinese."""

import gzip

import pytest

from attribution.text.language import CHINESE
from dashboard.examples import DATA
from dashboard.examples.catalogue import EXAMPLES, load_examples
from dashboard.manuals.models import Manual, Revision
from dashboard.site.languages import in_language
from hwmodel.devices import catalogue
from tests.crawling import PHRASE, crawl
from tests.url_rules import RULES
from tests.world import MARK

# Terms that Chinese keeps, the examples' step names, and devices' names with their sources.
NAMES = "Triton kernel, Profiler trace; Channels last; before, after;" + str(
    [(one.name, one.aliases, one.source) for one in catalogue()]
)


def english_in(pages, given=""):
    """Phrases that did not come from the files or from their users, each with one place where it stands."""
    texts = ((address, text) for address, texts in pages for text in texts if MARK not in text)
    found = {phrase: f"{address}: {text[:200]}" for address, text in texts for phrase in PHRASE.findall(text)}
    return "\n".join(sorted({place for phrase, place in found.items() if phrase not in NAMES and phrase not in given}))


def text_of(path):
    return (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()


@pytest.fixture
def reader(owner, signed_in):
    client = signed_in(owner)
    client.defaults["HTTP_ACCEPT_LANGUAGE"] = "zh-CN"
    return client


def test_the_pages_of_the_examples(team, owner, reader, run_jobs):
    with in_language(CHINESE):
        load_examples(team, owner)
    run_jobs()
    files = "".join(text_of(DATA / name) for example in EXAMPLES for name in [*example.files, *example.profiles])

    pages = list(crawl(reader, ["/"]))

    assert len(pages) > 80
    assert not (english := english_in(pages, files)), english
    reader.defaults["HTTP_ACCEPT_LANGUAGE"] = "en"
    assert english_in(crawl(reader, ["/"], follow_links=False), files)


def test_every_other_kind_of_page(world, reader):
    Manual.objects.update(language=CHINESE, title="手册", draft="# 手册")  # their text is their writers' own
    Revision.objects.update(title="手册", text="# 手册", plain_text="手册")
    addresses = [rule.url(world) for rule in RULES if rule.get is not None and not rule.is_api]
    pages = [address for address in addresses if address.endswith("/")]

    assert not (english := english_in(crawl(reader, pages, follow_links=False))), english

"""The tool finds every sentence, and the check fails where it should."""

from pathlib import Path

import pytest
from polib import POEntry

from attribution.text import language
from translations import sources
from translations.__main__ import fill
from translations.catalogues import Catalogue, every_catalogue, translate
from translations.checks import fault_of, faults


def test_everything_is_translated():
    found = list(faults(every_catalogue()))
    assert not found, "\n".join([*found, "See `python -m translations --help`."])


@pytest.mark.parametrize(
    ("english", "chinese", "fault"),
    [
        ("Try {name}.", "", "untranslated"),
        ("Try {name}.", "试试 {names}。", "placeholders differ ({names}, {name})"),
        ("{share:percent} more", "多 {share}", "placeholders differ ({share:percent}, {share})"),
        ("By %(name)s", "作者", "placeholders differ (%(name)s)"),
        ("<b>Now</b>", "<b>现在", "placeholders differ (</b>)"),
        ("%(n)s at 5%%", "%(n)s 为 5%", "a % must be doubled"),
        ("{what:capital} won.", "{what} 最快。", None),
    ],
)
def test_a_translation_keeps_its_placeholders(english, chinese, fault):
    entry = POEntry(msgid=english)
    translate(entry, chinese)
    assert fault_of(entry) == fault


def test_a_changed_or_new_sentence_fails_until_it_is_translated(monkeypatch, tmp_path):
    sentences = {"one": "One.", "many": ["{count} run", "{count} runs"]}
    monkeypatch.setattr(language, "LOCALES", tmp_path)
    monkeypatch.setattr(sources, "topic", lambda name: sentences)
    fill([catalogue := Catalogue("list")], ["list.one 一。\n", "list.many {count} 条\n"])
    catalogue.save()
    assert list(faults([Catalogue("list")])) == []

    sentences |= {"one": "Only one.", "new": "New."}
    assert list(faults([Catalogue("list")])) == [
        "list: the catalogue is out of date",
        "list list.one: fuzzy: Only one.",
        "list list.new: untranslated: New.",
    ]
    Catalogue("list").save()
    loaded = language.compiled(tmp_path.rglob("*.po"))
    assert loaded.pgettext("list.one", "Only one.") == "Only one."
    assert loaded.npgettext("list.many", "{count} run", "{count} runs", 1) == "{count} 条"


def test_every_way_to_mark_a_template_is_found():
    template = """{% translate "It's 5%" context "share" %} {{ x|default:_("None") }} gettext("text")
        {% blocktranslate count n=2 trimmed %}
          One run{% plural %}{{ n }} "runs"
        {% endblocktranslate %}"""
    found = [(one.msgctxt, one.msgid, one.msgid_plural) for one in sources.of_template(template, Path("a.html"))]
    assert found == [("share", "It's 5%%", ""), (None, "None", ""), (None, "One run", '%(n)s "runs"')]

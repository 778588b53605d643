from uuid import UUID

import pytest
from markdown_it import MarkdownIt

from dashboard.manuals.drafting.writer import code
from dashboard.manuals.markup import Document, Reference, comment_html

LINE = Reference("waterfall", UUID(int=1), "abc")


def html(text):
    return "".join(piece for section in Document(text).sections() for piece in section.pieces)


def test_sections_split_at_headings_and_hold_their_evidence():
    document = Document(f"# The *title*\nOpening\n## Why\nBecause\n{LINE}\nAfter\n### Detail\n## 结论\n")
    assert document.title == "The title"
    assert [section.heading for section in document.sections()] == ["", "Why", "结论"]
    assert document.sections()[1].pieces[1] == LINE


@pytest.mark.parametrize("text", [f"```\n{LINE}\n```", f"> {LINE}", f"- item\n\n  {LINE}", f"See {LINE}"])
def test_a_quoted_evidence_line_is_only_text(text):
    assert Document(text).references == []
    assert "::evidence" in html(text)


def test_evidence_straight_after_a_list_or_a_quote_ends_it():
    for block, end in [("- item", "</ul>\n"), ("> said", "</blockquote>\n")]:
        before, evidence, _ = Document(f"{block}\n{LINE}\n").sections()[0].pieces
        assert before.endswith(end) and evidence == LINE


@pytest.mark.parametrize("render", [html, comment_html])
def test_html_script_links_and_images_do_not_come_alive(render):
    shown = render('<img src=x onerror=alert(1)> [a](javascript:alert(1)) ![b](/pixel.png) [c](/runs/ "\\"><b>")')
    assert "<img" not in shown and 'href="javascript' not in shown and "<b>" not in shown


def test_exported_markdown_holds_no_html_but_keeps_code():
    text = "<div>\n<script>a</script>\n\n`a < b` stays\n\n```\n<kept>\n```\n\n- `x\n  y` <img src=x> `z`\n"
    exported = Document(text).portable(str)
    shown = MarkdownIt("commonmark").render(exported)
    assert not any(tag in shown for tag in ("<div", "<script", "<img"))
    assert "`a < b` stays" in exported and "```\n<kept>\n```" in exported


@pytest.mark.parametrize("name", ["a`b", "`", "``x", "<b>*x*"])
def test_any_name_survives_as_code(name):
    assert Document(code(name)).plain_text == name

"""A manual's Markdown. Raw HTML stays text, and images are not loaded; one extra line form places evidence."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any
from uuid import UUID

from django.utils.html import format_html
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from dashboard.manuals.merging import MARKER

_EVIDENCE = re.compile(r"::evidence +([a-z-]+) +from=([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?: +of=([\w-]+))? *")
_TAG_START = re.compile(r"(\\.)|<")
WHOLE_REPORT = "all"


@dataclass(frozen=True)
class Reference:
    """What an evidence line asks for."""

    kind: str
    named: UUID  # a run, for its current report, or one report
    part: str = WHOLE_REPORT  # a shape's key, a guide's number or a comparison's name

    def __str__(self) -> str:
        return f"::evidence {self.kind} from={self.named}" + f" of={self.part}" * (self.part != WHOLE_REPORT)


@dataclass
class ManualSection:
    heading: str  # empty before the first one
    pieces: list[SafeString | Reference] = field(default_factory=list)


class Document:
    def __init__(self, text: str) -> None:
        self._text, self._tokens = text, _markdown.parse(text)

    @property
    def title(self) -> str:
        return _plain(self._tokens[1]) if self._tokens and self._tokens[0].tag == "h1" else ""

    @property
    def references(self) -> list[Reference]:
        return [token.meta["reference"] for token in self._tokens if token.type == "evidence"]

    @property
    def plain_text(self) -> str:
        """Without the title."""
        return "\n".join(filter(None, map(_plain, self._body)))

    def sections(self) -> list[ManualSection]:
        """Without the title, which the page shows itself."""
        tokens, sections = self._body, [ManualSection("")]
        cuts = [at for at, token in enumerate(tokens) if token.type == "evidence" or _opens_section(token)]
        for start, end in pairwise(sorted({0, *cuts, len(tokens)})):
            if _opens_section(tokens[start]):
                sections.append(ManualSection(_plain(tokens[start + 1])))
            elif tokens[start].type == "evidence":
                sections[-1].pieces.append(tokens[start].meta["reference"])
                start += 1
            sections[-1].pieces.append(SafeString(_markdown.renderer.render(tokens[start:end], _markdown.options, {})))
        return [section for section in sections if section.pieces]

    def portable(self, evidence: Callable[[Reference], str]) -> str:
        """Markdown for other programs, which know no evidence lines and may obey HTML."""
        lines = self._text.split("\n")
        for token in self._tokens:
            if token.type == "evidence" and token.map:
                at = token.map[0]
                before, after = ("\n" * any(lines[near : near + 1]) for near in (at - 1, at + 1))
                lines[at] = f"{before}{evidence(token.meta['reference'])}{after}"
        return _without_html("\n".join(lines))

    @property
    def _body(self) -> list[Token]:
        return self._tokens[3:] if self.title else self._tokens


def comment_html(text: str) -> SafeString:
    return SafeString(_comments.render(text))


def _without_html(text: str) -> str:
    """Escaping one block can uncover another that its HTML had swallowed, hence the loop."""
    lines = text.split("\n")
    while places := [at for at in _html_lines("\n".join(lines)) if _escaped(lines[at]) != lines[at]]:
        for at in places:
            lines[at] = _escaped(lines[at])
    return "\n".join(lines)


def _escaped(line: str) -> str:
    return _TAG_START.sub(lambda found: found[1] or "&lt;", line)


def _html_lines(text: str) -> Iterator[int]:
    for token in _trusting.parse(text):
        if token.map and any(one.type.startswith("html_") for one in [token, *(token.children or [])]):
            yield from range(*token.map)


def _opens_section(token: Token) -> bool:
    return token.type == "heading_open" and token.level == 0 and token.tag in ("h1", "h2")


def _plain(token: Token) -> str:
    if token.children is None:
        return token.content
    return "".join(" " if child.type.endswith("break") else child.content for child in token.children)


def _own_line(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Evidence and conflict markers count only at the start of a line, so never inside a list or a quote."""
    start = state.bMarks[line]
    text = state.src[start : state.eMarks[line]]
    evidence, marker = _EVIDENCE.fullmatch(text), MARKER.fullmatch(text)
    if not (evidence or marker) or (start and state.src[start - 1] != "\n"):
        return False
    if not silent:
        token = state.push("evidence" if evidence else "conflict", "", 0)
        token.map, state.line = [line, line + 1], line + 1
        if evidence:
            token.meta["reference"] = Reference(evidence[1], UUID(evidence[2]), evidence[3] or WHOLE_REPORT)
        elif marker:
            token.content = marker[1]
    return True


def _conflict(renderer: Any, tokens: Sequence[Token], at: int, *context: Any) -> str:
    return format_html('<p class="conflict">{}</p>', tokens[at].content)


def _parser(**options: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, **options}).enable(["table", "strikethrough"]).disable("image")
    parser.add_render_rule("table_open", lambda *_: '<div class="scroll"><table>')
    parser.add_render_rule("table_close", lambda *_: "</table></div>")
    return parser


_markdown, _comments, _trusting = _parser(), _parser(breaks=True), _parser(html=True)
_markdown.block.ruler.before("table", "own_line", _own_line, {"alt": ["paragraph", "blockquote", "list"]})
_markdown.add_render_rule("conflict", _conflict)

"""What changed between two texts: by line, and within changed lines by word."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from django.utils.translation import gettext

from dashboard.manuals.merging import MOST_WORDS, words

CONTEXT_LINES = 2

Span = tuple[str, bool]  # text, and whether it is what changed


@dataclass(frozen=True)
class DiffRow:
    kind: str  # "same", "removed" or "added"
    spans: list[Span]


@dataclass(frozen=True)
class Hunk:
    section: str
    rows: list[DiffRow]


def hunks(old: str, new: str) -> list[Hunk]:
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    found = []
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes(CONTEXT_LINES):
        first_change = next(start for tag, _, _, start, _ in group if tag != "equal")
        headings = [line[3:].strip() for line in after[: first_change + 1] if line.startswith("## ")]
        pairs = [("".join(before[a:b]), "".join(after[c:d])) for _, a, b, c, d in group]
        found.append(
            Hunk(headings[-1] if headings else gettext("Beginning"), [row for pair in pairs for row in _rows(*pair)])
        )
    return found


def _rows(old: str, new: str) -> Iterator[DiffRow]:
    if old == new:
        yield DiffRow("same", [(old, False)])
        return
    before, after = words(old), words(new)
    small = max(len(before), len(after)) <= MOST_WORDS
    steps = SequenceMatcher(None, before, after).get_opcodes() if small and old and new else []
    if old:
        yield DiffRow(
            "removed", [("".join(before[a:b]), tag != "equal") for tag, a, b, _, _ in steps] or [(old, False)]
        )
    if new:
        yield DiffRow("added", [("".join(after[c:d]), tag != "equal") for tag, _, _, c, d in steps] or [(new, False)])

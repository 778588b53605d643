"""Two people's edits of one text, put together. Where they cannot be, both are kept between markers."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from attribution.records.messages import say

MARKER = re.compile(r"^(?:<{7}|={7}|>{7}) (\S.*)$", re.MULTILINE)
MOST_WORDS = 2000  # matching is quadratic, so longer passages are compared by line alone

# Chinese has no spaces, so there each character counts as a word.
_WORD = re.compile(r"[A-Za-z0-9_]+(?:[.,][0-9]+)*|\s+|.")

Pieces = list[str]


def words(text: str) -> Pieces:
    return _WORD.findall(text)


def merge(base: str, ours: str, theirs: str, our_name: str, their_name: str) -> str:
    """Each text ends with a line break."""
    merged = []
    for before, one, other in _regions(*(text.splitlines(keepends=True) for text in (base, ours, theirs))):
        agreed = _agreed(before, one, other)
        if agreed is None:
            agreed = _merged_by_word(before, one, other)
        both = f"<<<<<<< {our_name}\n{one}======= {their_name}\n{other}>>>>>>> {say('review.conflict_end')}\n"
        merged.append(both if agreed is None else agreed)
    return "".join(merged)


def has_conflicts(text: str) -> bool:
    return any(marker[0].startswith(("<", ">")) for marker in MARKER.finditer(text))


def _agreed(base: str, ours: str, theirs: str) -> str | None:
    if ours in (base, theirs):
        return theirs
    return ours if theirs == base else None


def _merged_by_word(*texts: str) -> str | None:
    """A paragraph is one line, so edits to different sentences of it would otherwise conflict."""
    pieces = [words(text) for text in texts]
    if not all(pieces) or max(map(len, pieces)) > MOST_WORDS:
        return None
    parts = [_agreed(*region) for region in _regions(*pieces)]
    return None if None in parts else "".join(filter(None, parts))


def _regions(base: Pieces, ours: Pieces, theirs: Pieces) -> Iterator[tuple[str, str, str]]:
    """The three texts in step, cut at every piece that neither side changed."""
    in_ours, in_theirs = _kept(base, ours), _kept(base, theirs)
    anchors = [(at, in_ours[at], in_theirs[at]) for at in sorted(in_ours.keys() & in_theirs.keys())]
    start = (0, 0, 0)
    for end in [*anchors, (len(base), len(ours), len(theirs))]:
        yield "".join(base[start[0] : end[0]]), "".join(ours[start[1] : end[1]]), "".join(theirs[start[2] : end[2]])
        anchor = "".join(base[end[0] : end[0] + 1])
        yield anchor, anchor, anchor
        start = (end[0] + 1, end[1] + 1, end[2] + 1)


def _kept(base: Pieces, edited: Pieces) -> dict[int, int]:
    blocks = SequenceMatcher(None, base, edited).get_matching_blocks()
    return {block.a + step: block.b + step for block in blocks for step in range(block.size)}

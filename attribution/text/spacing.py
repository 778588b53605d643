"""Chinese puts a space beside Latin letters and digits, and none between its own characters."""

import re
from collections.abc import Iterable

GAP = "\ue000"  # a private-use character, in place of a sentence's own space beside a value
_HAN, _PUNCTUATION = "[\u4e00-\u9fff]", "[“”\u3000-\u303f\uff01-\uff5e]"
_NEEDLESS = f"(?<={_HAN}){GAP}(?={_HAN})|(?<={_PUNCTUATION}){GAP}|{GAP}(?={_PUNCTUATION})"  # slow to compile
_AT_AN_END = re.compile(r"\A | \Z")


def with_gaps(words: str) -> str:
    return _AT_AN_END.sub(GAP, words)


def spaced(pieces: Iterable[str]) -> str:
    """A translator cannot know whether a value will be Chinese, so writes the spaces, and the needless ones go here."""
    return re.sub(_NEEDLESS, "", "".join(pieces)).replace(GAP, " ")

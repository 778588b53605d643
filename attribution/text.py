"""Users' text, made fit for a line of a page, a chart or a terminal."""

import re

LONGEST_NAME = 60
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]+")


def printable(text: str) -> str:
    """One line, with nothing that a terminal would obey or a database refuse."""
    return _CONTROL.sub(" ", text)


def clipped(text: str, longest: int = LONGEST_NAME) -> str:
    """Template kernels have names of thousands of characters."""
    return text if len(text) <= longest else f"{text[: longest - 1]}…"

"""Text for a terminal, where a Chinese character takes two columns and a line may break after it."""

import re
import shutil
from unicodedata import combining, east_asian_width

WIDEST = 120
_HAN, _OPENING, _CLOSING = "\u3400-\u9fff", "（“", "，。；：、？！）”"
# Compiled on first use, since a range of Chinese characters takes milliseconds.
_WORD = f"( *)([{_OPENING}]*(?:[{_HAN}]|[^ ][^ {_HAN}{_OPENING}{_CLOSING}]*)[{_CLOSING}]*)"


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if combining(character) else 1 + (east_asian_width(character) in "WF") for character in text)


def padded(text: str, width: int, *, right: bool = False) -> str:
    spaces = " " * (width - width_of(text))
    return spaces + text if right else text + spaces


def terminal_width() -> int:
    return min(shutil.get_terminal_size((WIDEST, 24)).columns, WIDEST)


def lines_of(text: str, width: int) -> list[str]:
    """A name or an option is never broken, so that it can be pasted."""
    lines, room = [""], width
    for gap, word in re.findall(_WORD, text):
        room -= len(gap) + width_of(word)
        if room < 0 and lines[-1]:
            lines.append(word)
            room = width - width_of(word)
        else:
            lines[-1] += gap + word
    return lines

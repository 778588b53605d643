"""Parameter and shape values, which keep their type: 64, True, "auto", None or a list."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

Value = Any  # None, bool, int, float, str, or a tuple of these
Config = dict[str, Value]

_DIMENSIONS = re.compile(r"[(\[]?\s*\d{1,18}+(?>\s*[x×X*,_ ]\s*\d{1,18})++\s*[)\]]?")
_LARGEST_INTEGER = 2**64 - 1  # beyond it is a hash or a mistake, and arithmetic on it overflows
LONG_LIST = 4
FEWEST_CONTINUOUS, MOST_STEPS = 8, 32  # distinct values
_KEYS = json.JSONEncoder(ensure_ascii=False)
_WORDS = {"true": True, "false": False, "none": None, "null": None}


def canonical(value: Value) -> Value:
    """One form per value: 64.0 is 64, and a list is a tuple so that it can be a key."""
    if isinstance(value, int):
        return value if abs(value) <= _LARGEST_INTEGER else str(value)
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) <= _LARGEST_INTEGER else value
    return tuple(map(canonical, value)) if isinstance(value, (list, tuple)) else value


def identity(value: Value) -> str:
    """A key that keeps True apart from 1, which Python's equality does not."""
    return _KEYS.encode(canonical(value))


def parse_value(text: str) -> Value:
    text = text.strip()
    if "\\" in text:
        return text
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        value = canonical(json.loads(text, parse_constant=str))
    except (ValueError, RecursionError):
        return text
    return value if _is_plain(value) else text


def _is_plain(value: Value) -> bool:
    """JSON can also give objects, and infinity from 1e999."""
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return not isinstance(value, dict) and value not in (math.inf, -math.inf)


def is_continuous(levels: Sequence[Value]) -> bool:
    """Drawn from a range: more fractions than anyone lists, or longer ones than anyone types."""
    fractions = [level for level in levels[: 4 * MOST_STEPS] if isinstance(level, float)]
    return len(fractions) > MOST_STEPS or sum(float(f"{one:.3g}") != one for one in fractions) >= FEWEST_CONTINUOUS


def dimensions_in(value: Value) -> tuple[int, ...] | None:
    """The sizes in "256x256x64", "1,1024" or (64, 64)."""
    if isinstance(value, tuple):
        return value if value and all(type(item) is int for item in value) else None
    if isinstance(value, str) and len(value) < 200 and _DIMENSIONS.fullmatch(value):
        return tuple(map(int, re.findall(r"\d+", value)))
    return None


def show_value(value: Value) -> str:
    return value if isinstance(value, str) else str(value) if type(value) is int else identity(value)


def brief(value: Value) -> str:
    """A value in a sentence or a label, where seventeen digits or twelve equal items help nobody."""
    if isinstance(value, list | tuple) and len(value) > LONG_LIST:
        runs = [(text, len(list(run))) for text, run in groupby(map(identity, value))]
        return f"[{', '.join(text + f' ×{length}' * (length > 1) for text, length in runs)}]"
    return f"{value:.5g}" if isinstance(value, float) else show_value(value)


def show_config(config: Mapping[str, Value]) -> str:
    return ", ".join(f"{name}={show_value(value)}" for name, value in config.items())


def show_shape(shape: Config) -> str:
    if list(shape) == ["shape"]:
        return show_value(shape["shape"])
    return " ".join(f"{name}={show_value(value)}" for name, value in shape.items())

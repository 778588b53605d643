"""Parameter and shape values, which keep their type: 64, True, "auto", None or a list."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

Value = Any  # None, bool, int, float, str, or a tuple of these
Config = dict[str, Value]

_WORDS = {"true": True, "false": False, "none": None, "null": None}


def canonical(value: Value) -> Value:
    """One form per value: 64.0 is 64, and a list is a tuple so that it can be a key."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, list | tuple):
        return tuple(canonical(item) for item in value)
    return value


def identity(value: Value) -> str:
    """A key that keeps True apart from 1, which Python's equality does not."""
    return json.dumps(canonical(value), ensure_ascii=False)


def parse_value(text: str) -> Value:
    text = text.strip()
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        value = json.loads(text, parse_constant=str)
    except ValueError:
        return text
    return text if isinstance(value, dict) else canonical(value)


def show_value(value: Value) -> str:
    return value if isinstance(value, str) else str(value) if type(value) is int else identity(value)


def show_config(config: Mapping[str, Value]) -> str:
    return ", ".join(f"{name}={show_value(value)}" for name, value in config.items())


def workload_key(operator: str | None, shape: Mapping[str, Value], dtype: str | None, device: str | None) -> str:
    """The same workload has the same key in every run, whatever the order of its columns."""
    text = identity([operator, sorted(shape.items(), key=lambda item: item[0]), dtype, device])
    return hashlib.sha256(text.encode()).hexdigest()[:20]

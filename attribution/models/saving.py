"""Fitted models as JSON, with no pickle. They are derived, so one that another version saved is fitted again."""

import io
import zlib
from typing import Any, TypeVar

import msgspec
import numpy as np

Fitted = TypeVar("Fitted")

VERSION = 3  # raise it with any change to what a saved model's numbers mean


def to_json(model: object) -> bytes:
    return msgspec.json.encode({f"version {VERSION}": model}, enc_hook=_as_bytes)


def from_json(saved: bytes | str, kind: type[Fitted]) -> Fitted | None:
    """None for a model of another version."""
    own = msgspec.json.decode(saved, type=dict[str, msgspec.Raw]).get(f"version {VERSION}")
    return None if own is None else msgspec.json.decode(own, type=kind, dec_hook=_as_array)


def _as_bytes(array: Any) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return zlib.compress(buffer.getvalue(), level=1)


def _as_array(_: type, text: str) -> Any:
    return np.load(io.BytesIO(zlib.decompress(msgspec.convert(text, bytes))), allow_pickle=False)

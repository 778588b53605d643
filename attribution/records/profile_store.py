"""A profile as bytes, so that a journey's earlier steps are not parsed again at every push. No pickle."""

import io
from typing import Any

import msgspec
import numpy as np

from attribution.records.profile import Profile


def encode_profile(profile: Profile) -> bytes:
    return msgspec.msgpack.encode(profile, enc_hook=_from_numpy)


def decode_profile(content: bytes) -> Profile:
    return msgspec.msgpack.decode(
        content, type=Profile, strict=False, dec_hook=lambda _, held: np.load(io.BytesIO(held))
    )


def _from_numpy(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    saved = io.BytesIO()
    np.save(saved, value, allow_pickle=False)
    return saved.getvalue()

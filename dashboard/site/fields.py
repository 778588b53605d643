"""Database columns."""

import base64
import zlib
from typing import TYPE_CHECKING, Any

from django.db import models

from attribution.records.codec import convert, decode, encode
from attribution.records.messages import NOTHING, Message

if TYPE_CHECKING:
    _TextField = models.TextField[Message, Message]
    _StrField = models.TextField[str, str]
else:
    _TextField = _StrField = models.TextField

PACKED, MOST_PLAIN = "zlib:", 50_000  # no JSON begins like that


class MessageField(_TextField):
    """A message as JSON, put in the reader's language when it is shown. It cannot be searched by its words."""

    def get_default(self) -> Message:
        return NOTHING

    def from_db_value(self, value: str | None, *_: object) -> Message | None:
        return None if value is None else decode(value, Message)

    def to_python(self, value: Any) -> Message:
        """From a backup's JSON."""
        return value if isinstance(value, Message) else convert(value, Message)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else encode(self.to_python(value)).decode()


class LongJsonField(_StrField):
    """JSON as text, compressed where it is long. It cannot be searched."""

    def from_db_value(self, value: str | None, *_: object) -> str | None:
        if value is None or not value.startswith(PACKED):
            return value
        return zlib.decompress(base64.b64decode(value.removeprefix(PACKED))).decode()

    def get_prep_value(self, value: Any) -> str | None:
        if value is None or len(value) <= MOST_PLAIN:
            return value
        return PACKED + base64.b64encode(zlib.compress(value.encode())).decode()

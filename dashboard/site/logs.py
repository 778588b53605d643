"""Logs that do not give away links."""

import logging
import re

# Share, invitation and recovery links carry their secret as a long path segment. UUIDs are shorter.
_TOKEN = re.compile(r"(?<=/)[\w-]{40,}")


class TokenHidingFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return _TOKEN.sub("[hidden]", super().format(record))

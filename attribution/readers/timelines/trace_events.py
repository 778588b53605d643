"""Events of a Chrome trace, and their spans of time as arrays."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from attribution.readers import limits
from attribution.readers.parsing import json_text
from attribution.readers.source import Source
from attribution.records.messages import Message
from attribution.records.profile import OUTSIDE

Item = TypeVar("Item")
Document = TypeVar("Document")
NONE = -1
ROUNDING_US = 0.002
HEAD_BYTES = 1 << 18  # holds the characters by which a format is recognised
PIECE_BYTES = 1 << 19  # small enough for the processor's cache
NEXT_EVENT = re.compile(rb'\}\s*(,)\s*\{\s*"(?:ph|name|cat|pid|tid|ts|dur|args|id|bp)"')
LONGEST_EVENT = 1 << 16
LONGEST_PIECE = 1 << 27  # so much with no whole event in it is no trace


def stream_events(
    source: Source,
    opening: re.Pattern[bytes],
    item: type[Item],
    take: Callable[[list[Item]], None],
    whole: type[Document],
) -> Document:
    """Hands the array that `opening` starts to `take`, piece by piece. Returns the document with the events left over.

    A piece is cut where an event seems to start. If that is inside a text or another event, the piece is no valid JSON,
    and it grows. So the result is the same as that of parsing the whole.
    """
    with source.stream_utf8() as stream:
        pending, events = stream.read(HEAD_BYTES), 0
        start = found.end() if (found := opening.search(pending)) else 0
        header, pending = pending[:start], pending[start:]
        while more := stream.read(max(PIECE_BYTES, len(pending))):
            batch, pending = _cut_off(source, header, pending, more, item)
            take(batch)
            events += len(batch)
            if events > limits.JSON_VALUES:
                raise limits.OverLimit(source.name, limits.JSON_VALUES, "events")
            if len(pending) > LONGEST_PIECE:
                raise source.error(Message("trace.broken"))
    return json_text.decode_as(source, header + pending, whole)


def _cut_off(source: Source, header: bytes, pending: bytes, more: bytes, item: Any) -> tuple[list[Any], bytes]:
    """The whole events at the start of `pending + more`, and the bytes after them."""
    if cut := header and NEXT_EVENT.search(more, max(len(more) - LONGEST_EVENT, 0)):
        piece = b"".join([b"[", pending, memoryview(more)[: cut.start(1)], b"]"])
        if batch := json_text.try_decode_as(source, piece, list[item], levels_above=int(b"{" in header)):
            return batch, more[cut.end(1) :]
    return [], pending + more


@dataclass(frozen=True)
class Spans:
    start: NDArray[np.float64]
    duration: NDArray[np.float64]
    thread: NDArray[np.int32]

    @classmethod
    def in_turn(cls, spans: Iterable[tuple[float, float]]) -> "Spans":
        """From starts and durations."""
        start, duration = np.array(sorted(spans), dtype=np.float64).reshape(-1, 2).T
        return cls(start, duration.clip(min=0), np.zeros(len(start), dtype=np.int32))

    def __len__(self) -> int:
        return len(self.start)

    @property
    def end(self) -> NDArray[np.float64]:
        return self.start + self.duration

    @property
    def middle(self) -> NDArray[np.float64]:
        """Safer than either edge, which whole microseconds round onto the neighbour's."""
        return self.start + self.duration / 2

    def take(self, rows: NDArray[Any]) -> "Spans":
        return Spans(self.start[rows], self.duration[rows], self.thread[rows])

    def where(self, chosen: NDArray[np.bool_], others: "Spans") -> "Spans":
        """These where `chosen`, and else the others."""
        return Spans(
            *(
                np.where(chosen, own, other)
                for own, other in zip(vars(self).values(), vars(others).values(), strict=True)
            )
        )

    def period_of(self, moments: NDArray[np.float64]) -> NDArray[np.int64]:
        """For spans in order: the latest that began by each moment, or OUTSIDE before the first and past the last."""
        if not len(self):
            return np.full(len(moments), OUTSIDE)
        return np.where(moments <= self.end[-1], np.searchsorted(self.start, moments, side="right") - 1, OUTSIDE)

    def around(self, others: "Spans", outermost: bool) -> NDArray[np.int64]:
        """For each of `others`, the outermost span around it on its thread, or else the latest begun; or NONE."""
        found, end, middle = np.full(len(others), NONE), self.end, others.middle
        for thread in self._threads():
            rows, asked = self._in_order(thread), np.flatnonzero(others.thread == thread)
            if outermost:
                rows = rows[end[rows] > np.maximum.accumulate(np.r_[-np.inf, end[rows]])[:-1] + ROUNDING_US]
            latest = np.searchsorted(self.start[rows], middle[asked], side="right") - 1
            found[asked] = np.where((latest >= 0) & (middle[asked] <= end[rows[latest]]), rows[latest], NONE)
        return found

    def self_times(self) -> NDArray[np.float64]:
        """Each span's duration less that of the spans directly inside it."""
        own, start, end = self.duration.copy().data, self.start.data, self.end.data
        for thread in self._threads():
            open_rows: list[int] = []
            for row in self._in_order(thread).data:
                while open_rows and end[open_rows[-1]] <= start[row] + ROUNDING_US:
                    open_rows.pop()
                if open_rows:
                    own[open_rows[-1]] -= min(end[row], end[open_rows[-1]]) - start[row]
                open_rows.append(row)
        return np.array(own).clip(min=0)

    def _threads(self) -> list[int]:
        return np.flatnonzero(np.bincount(self.thread)).tolist()

    def _in_order(self, thread: int) -> NDArray[np.intp]:
        """Parents come before their children."""
        rows = np.flatnonzero(self.thread == thread)
        return rows[np.lexsort((-self.duration[rows], self.start[rows]))]

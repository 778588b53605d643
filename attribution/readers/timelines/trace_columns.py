"""The events of a PyTorch trace that matter, as arrays. As objects, those of a large trace would not fit in memory."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from attribution.readers.timelines.trace_events import Spans
from attribution.records.numbering import coded, numbering

KINDS = {
    **dict.fromkeys(["kernel", "Kernel"], "kernel"),
    **dict.fromkeys(["gpu_memcpy", "gpu_memset", "Memcpy", "Memset"], "copy"),
    **dict.fromkeys(["cuda_runtime", "cuda_driver", "Runtime", "xpu_runtime", "privateuse1_runtime"], "launch"),
    **dict.fromkeys(["cpu_op", "Operator"], "operator"),
    "user_annotation": "annotation",
    "cpu_instant_event": "instant",
    "cuda_profiler_range": "counter",
}
# These only allocate or view a tensor, so their inputs say nothing of their cost. They are half of all operators.
NO_WORK = {
    *(f"aten::{name}" for name in ("empty", "empty_strided", "empty_like", "resize_", "detach", "expand", "permute")),
    *(f"aten::{name}" for name in ("as_strided", "view", "_unsafe_view", "_reshape_alias", "t", "transpose")),
    *(f"aten::{name}" for name in ("slice", "select", "narrow", "squeeze", "unsqueeze")),
}
ABSENT = msgspec.Raw(b"[]")
APART = b"\0"  # an operator's inputs stay JSON, since few are ever looked at


class Arguments(msgspec.Struct, gc=False, frozen=True):
    correlation: Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)] | None = None
    device: int | str | None = None
    stream: int | str | None = None
    dims: msgspec.Raw = msgspec.field(default=ABSENT, name="Input Dims")
    old_dims: msgspec.Raw = msgspec.field(default=ABSENT, name="Input dims")
    types: msgspec.Raw = msgspec.field(default=ABSENT, name="Input type")
    values: msgspec.Raw = msgspec.field(default=ABSENT, name="Concrete Inputs")
    allocated: float = msgspec.field(default=0, name="Total Allocated")
    device_type: int = msgspec.field(default=0, name="Device Type")


class Event(msgspec.Struct, gc=False):
    name: str = ""
    cat: str | None = None
    tid: int | str | None = None
    ts: float = 0.0
    dur: float = 0.0
    args: Arguments = Arguments()


@dataclass(frozen=True)
class Events:
    """Of one kind. Each has a label: its name, then an operator's inputs, or a kernel's device and stream."""

    spans: Spans
    correlation: NDArray[np.int64]  # shared by a kernel and the call that launched it; 0 for none
    codes: NDArray[np.int32]
    labels: list[tuple[Any, ...]]

    def __len__(self) -> int:
        return len(self.spans)

    def take(self, rows: NDArray[Any]) -> "Events":
        """Of operators or annotations, which launch nothing themselves."""
        return Events(self.spans.take(rows), self.correlation[:0], self.codes[rows], self.labels)

    def by_name(self, value_of: Callable[[str], Any], dtype: type) -> NDArray[Any]:
        """For each event."""
        return np.array([value_of(label[0]) for label in self.labels], dtype=dtype)[self.codes]

    @property
    def names(self) -> list[str]:
        return self.by_name(str, object).tolist()


class Collector:
    """Takes a trace's events, a batch at a time."""

    def __init__(self) -> None:
        self.peak_bytes = {True: 0.0, False: 0.0}  # on the host, and on a device
        self._columns: dict[str, list[list[NDArray[Any]]]] = defaultdict(lambda: [[] for _ in range(5)])
        self._labels: dict[str, dict[Any, int]] = defaultdict(numbering)
        self._threads = numbering()

    def add(self, batch: list[Event]) -> None:
        kinds: dict[str | None, list[Event]] = defaultdict(list)
        destinations = defaultdict(list, {category: kinds[kind] for category, kind in KINDS.items()})
        for event in batch:
            destinations[event.cat].append(event)  # type: ignore[index]
        for args in (event.args for event in kinds.pop("instant") if event.name == "[memory]"):
            self.peak_bytes[not args.device_type] = max(self.peak_bytes[not args.device_type], args.allocated)
        for kind, events in kinds.items():
            if kind and events:
                self._append(kind, events)

    def events(self, kind: str) -> Events:
        """Once for each kind: the pieces are given up as they are joined."""
        self._append(kind, [])
        pieces = self._columns.pop(kind)
        start, duration, thread, correlation, codes = (np.concatenate(pieces.pop(0)) for _ in range(5))
        threads = coded(numbering(), map(str, self._threads))  # old traces write 7 and "7" alike
        return Events(Spans(start, duration.clip(min=0), threads[thread]), correlation, codes, [*self._labels[kind]])

    def _append(self, kind: str, events: list[Event]) -> None:
        """A column that this kind has no use for stays empty."""
        linked, labelled = [] if kind == "operator" else events, [] if kind == "launch" else events
        columns: list[NDArray[Any]] = [
            np.fromiter([event.ts for event in events], np.float64),
            np.fromiter([event.dur for event in events], np.float64),
            coded(self._threads, [event.tid for event in events]),
            np.fromiter([event.args.correlation or 0 for event in linked], np.int64),
            coded(self._labels[kind], _labels(kind, labelled)),
        ]
        for held, column in zip(self._columns[kind], columns, strict=True):
            held.append(column)


def _labels(kind: str, events: list[Event]) -> list[tuple[Any, ...]]:
    if kind != "operator":
        return [(event.name, event.args.device, event.args.stream) for event in events]
    join, none = APART.join, APART.join([ABSENT] * 4)
    return [
        (event.name, none)
        if event.name in NO_WORK
        else (event.name, join(((args := event.args).dims, args.old_dims, args.types, args.values)))
        for event in events
    ]

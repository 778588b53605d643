"""Trials: what a tuner tried, one row per measured configuration, failures included."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from attribution.records.column import ABSENT, Column, group_ids
from attribution.records.messages import Message
from attribution.records.sheet_columns import PURPOSE
from attribution.records.values import Config

LABELS = ("operator", "dtype", "device")  # with the shape, they make a workload
Floats = NDArray[np.float64]
Condition = Literal["clock_mhz", "memory_clock_mhz", "temperature_c"]
Role = Literal[
    "shape",
    "param",
    "time",
    "repeat",
    "status",
    "baseline",
    "cost",
    "counter",
    "outcome",
    "label",
    "ignored",
    "operator",
    "dtype",
    "device",
]


class ColumnRole(msgspec.Struct, frozen=True):
    name: str
    role: Role
    examples: list[str] = []
    doubt: Message | None = None  # why the role is only a guess
    varies: bool = False
    first_cells: list[str] = []
    is_stated: bool = False  # by the user or the format

    @property
    def is_measure(self) -> bool:
        return self.role in ("time", "repeat")

    @property
    def is_settled(self) -> bool:
        """Well enough to speak for this column in other files too."""
        return not self.doubt and (self.varies or self.is_stated)

    @property
    def grows_as_work(self) -> bool:
        return self.doubt is not None and self.doubt.code == "doubt.grows" and self.role == "shape"


class Provenance(msgspec.Struct, frozen=True):
    """What the reader understood, and what the format says about its own trials."""

    format: str
    columns: list[ColumnRole] = []  # empty where the format fixes the roles
    time_column: str | None = None
    unit: str | None = None  # as in the file: "ms", "FPS", "GFLOP/s"
    direction: Literal["lower", "higher"] = "lower"  # which is better, in that unit
    fingerprint: str | None = None  # the same for files with the same header
    size_names: list[str] = []  # for the sizes in the file's name
    guessed: list[ColumnRole] = []  # of a whole run: doubts that were passed over
    guessing: bool = False  # doubtful roles are taken as they are, with no question
    rate_scale: float | None = None  # where the file gives a rate: rate = rate_scale / time_us
    relative_time: bool = False  # only ratios of time_us mean anything (cycles, or a rate with no amount of work)
    resolution_us: float | None = None  # the smallest step that the timer or its printing shows
    complete: bool = False  # absent configurations cannot be built
    operator_assumed: bool = False  # the log names none, so it was named after its file or its sizes
    winners_only: bool = False
    biased_sample: bool = False  # only the fastest few were printed
    toolchain: dict[str, str] = {}
    notes: list[Message] = []  # how the file was read

    @property
    def untimed(self) -> bool:
        """It lists winners, and no times."""
        return self.winners_only and self.relative_time and self.unit is None


@dataclass(frozen=True)
class Trials:
    provenance: Provenance
    operator: Column  # text, or None where unknown; likewise dtype and device
    dtype: Column
    device: Column
    shape: dict[str, Column]
    params: dict[str, Column]
    time_us: Floats  # NaN exactly where the trial failed
    failure: Column  # the reason, or None where it ran
    source: Column  # the file's name
    repeats_us: Floats | None = None  # rows x repeats, padded with NaN
    cost_s: Floats | None = None  # what trying it cost the tuner
    is_baseline: NDArray[np.bool_] | None = None
    stopped_early: NDArray[np.bool_] | None = None  # pruned by the search, when its time was already clear
    baseline_us: Floats | None = None  # a bare reference time, with no parameters
    counters: dict[str, Floats] = field(default_factory=dict)  # named in hwmodel.vocabulary
    outcomes: dict[str, Floats] = field(default_factory=dict)  # other results, under the file's names
    # The rest is what attribution.timing judges a time by.
    setup: dict[str, Column] = field(default_factory=dict)  # toolchain, host, device number or day, by the file's names
    sequence: Floats | None = None  # rises in the order that the trials of one file ran; None where that is not known
    started_s: Floats | None = None  # seconds since 1970
    conditions: dict[Condition, Floats] = field(default_factory=dict)  # read while it ran, never set by the tuner
    errors: dict[str, Floats] = field(default_factory=dict)  # of its result: infinite for NaN, NaN if not checked
    is_wrong: NDArray[np.bool_] | None = None  # it failed a check of its result
    sheet_number: Floats | None = None  # of its row in a run sheet
    turn: dict[str, Column] = field(default_factory=dict)  # of a run that `measure` made, by sheet_columns.TURN

    def __len__(self) -> int:
        return len(self.time_us)

    @property
    def ran(self) -> NDArray[np.bool_]:
        return np.isfinite(self.time_us)

    @property
    def is_in_turn(self) -> NDArray[np.bool_]:
        """The rows that `measure` made, whose references come back all the time."""
        return self.turn[PURPOSE].codes != ABSENT if self.turn else np.zeros(len(self), dtype=np.bool_)

    def config(self, row: int) -> Config:
        return _present(self.params, row)

    def shape_of(self, row: int) -> Config:
        return _present(self.shape, row)

    @property
    def identity(self) -> list[Column]:
        """The columns in which the rows of one workload agree."""
        return [self.operator, self.dtype, self.device, *self.shape.values()]

    def workload_ids(self) -> NDArray[np.int64]:
        return group_ids(self.identity, len(self))

    def workload_count(self) -> int:
        return int(self.workload_ids().max(initial=-1)) + 1

    def with_provenance(self, **changes: Any) -> "Trials":
        return replace(self, provenance=msgspec.structs.replace(self.provenance, **changes))

    def take(self, rows: NDArray[Any], compacted: bool = False) -> "Trials":
        """If `compacted`, columns forget the values of the other rows."""

        def pick(held: Any) -> Any:
            if isinstance(held, dict):
                return {name: pick(item) for name, item in held.items()}
            if isinstance(held, Column):
                return held.take(rows).compacted() if compacted else held.take(rows)
            return held[rows] if isinstance(held, np.ndarray) else held

        return replace(self, **{name: pick(held) for name, held in vars(self).items()})


def _present(columns: dict[str, Column], row: int) -> Config:
    return {name: column.value(row) for name, column in columns.items() if column.codes[row] != ABSENT}

"""Profile: launches or layers as a profiler saw them."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from attribution.records.messages import Message
from hwmodel.amd import Gpu

OUTSIDE = -1  # in `iteration_of`: the launch belongs to no marked iteration


@dataclass(frozen=True)
class RawCounters:
    """One of AMD's files as it was read. Its formulas may need the other files of the capture."""

    counters: dict[str, NDArray[np.float64]]  # under the tool's names
    geometry: dict[str, NDArray[np.float64]]  # in the vocabulary
    time_us: NDArray[np.float64]  # NaN where the timestamps cannot be a kernel's
    agents: list[int]
    gpu: Gpu | None
    notes: list[Message]


@dataclass(frozen=True)
class Profile:
    """One row per launch, or per kernel where the file sums them. Sums are plain sums over the file."""

    format: str
    source: str
    names: list[str]
    time_us: NDArray[np.float64]  # of all the row's calls together; NaN where the file has no time
    calls: NDArray[np.int64]
    launch_ids: list[str] | None = None
    operators: list[str | None] | None = None  # the framework operator that launched it, or its type
    operator_calls: NDArray[np.int64] | None = None  # rows launched by one call of an operator share a number
    shapes: list[str | None] | None = None  # of the inputs: "32,64;64,128", tensors apart by ";"
    output_shapes: list[str | None] | None = None
    dtypes: list[str | None] | None = None  # of the inputs, as the file spells them: "FLOAT16;FLOAT16"
    start_us: NDArray[np.float64] | None = None
    streams: list[str] | None = None
    communication: NDArray[np.bool_] | None = None
    counters: dict[str, NDArray[np.float64]] = field(default_factory=dict)  # named in hwmodel.vocabulary
    labels: dict[str, list[str | None]] = field(default_factory=dict)  # counters that are text, such as top_stall
    device: str | None = None
    world_size: int | None = None
    rank: int | None = None
    iterations: int | None = None  # only where the file marks steps, or holds one iteration by definition
    iteration_of: NDArray[np.int64] | None = None  # per row: 0 to iterations - 1, or OUTSIDE
    iteration_us: list[float] = field(default_factory=list)  # each marked iteration's duration, under the profiler
    copies: "Profile | None" = None  # memory copies and fills, which stay out of the sums
    readings: dict[str, float] = field(default_factory=dict)  # named as in Readings, such as memory_mb
    counts_launches: bool = True  # False where the file lists operators without saying how often they ran
    on_host: bool = False  # no device ran: the rows are operators with their own time on the CPU
    resolution_us: float | None = None  # the smallest step of the file's times, where it is coarse
    toolchain: dict[str, str] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)
    raw: RawCounters | None = None  # until the capture's files are joined

    def __len__(self) -> int:
        return len(self.names)

    @property
    def launches(self) -> int:
        return 0 if self.on_host else int(self.calls.sum())

    @property
    def total_us(self) -> float | None:
        """None where the file holds no kernel time."""
        return None if self.on_host or np.isnan(self.time_us).all() else float(np.nansum(self.time_us))


def covered(start: NDArray[np.float64], duration: NDArray[np.float64]) -> NDArray[np.float64]:
    """Of each span of time, the part that no earlier one covers. Together they count each moment once."""
    order, own = np.argsort(start, kind="stable"), np.zeros(len(start))
    start = start[order] - start[order[:1]]  # an end since 1970 would round away a short kernel
    reached = np.maximum.accumulate(start + duration[order])
    own[order] = reached - np.maximum(start, np.r_[0, reached[:-1]][: len(start)])
    return own

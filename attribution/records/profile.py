"""Profile: launches or layers as a profiler saw them."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Profile:
    """One row per launch, or per kernel where the file sums them. Sums are plain sums over the file."""

    format: str
    source: str
    names: list[str]
    time_us: NDArray[np.float64]  # of all the row's calls together; NaN where the file has no time
    calls: NDArray[np.int64]
    launch_ids: list[str] | None = None
    operators: list[str | None] | None = None  # the framework operator that launched it
    shapes: list[str | None] | None = None
    dtypes: list[str | None] | None = None
    start_us: NDArray[np.float64] | None = None
    streams: list[str] | None = None
    communication: NDArray[np.bool_] | None = None
    counters: dict[str, NDArray[np.float64]] = field(default_factory=dict)  # named in hwmodel.vocabulary
    labels: dict[str, list[str | None]] = field(default_factory=dict)  # counters that are text, such as top_stall
    device: str | None = None
    iterations: int | None = None  # only where the file marks steps
    step_us: float | None = None  # per iteration, under the profiler
    toolchain: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.names)

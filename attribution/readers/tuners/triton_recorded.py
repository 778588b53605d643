"""What `retrotune.record_triton` writes: a line for each configuration that Triton timed."""

from typing import Any

import msgspec
import numpy as np

from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.readers.tuners.build import build
from attribution.readers.tuners.documents import lines
from attribution.readers.tuners.fields import columns_of, dtype_of, labels
from attribution.records.trials import Provenance, Trials
from attribution.records.units import US_PER_MS


class Recorded(msgspec.Struct):
    kernel: str
    key: dict[str, Any]
    config: dict[str, Any]
    time_ms: float | None
    dtypes: list[str] = []
    error: str | None = None
    device: str | None = None
    host: str | None = None
    toolchain: dict[str, str] = {}
    started: float | None = None
    seconds: float | None = None


def read_recorded(source: Source, options: ReadOptions) -> Trials:
    rows, notes = lines(source, Recorded)
    tools = dict.fromkeys(name for row in rows for name in row.toolchain)
    versions = {f"{name} version": labels(row.toolchain.get(name) for row in rows) for name in tools}
    return build(
        source,
        options,
        Provenance("triton-recorded", unit="ms", notes=notes),
        time_us=np.array([row.time_ms for row in rows], dtype=float) * US_PER_MS,
        params=columns_of([row.config for row in rows]),
        shape=columns_of([row.key for row in rows]),
        failure=labels(row.error for row in rows),
        operator=labels(row.kernel for row in rows),
        dtype=labels(dtype_of(*row.dtypes) for row in rows),
        device=labels(row.device for row in rows),
        setup={"host": labels(row.host for row in rows)} | versions,
        sequence=np.arange(len(rows)),
        started_s=np.array([row.started for row in rows], dtype=float),
        cost_s=np.array([row.seconds for row in rows], dtype=float),
    )

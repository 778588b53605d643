"""The CSV that Helion writes with HELION_AUTOTUNE_LOG."""

import numpy as np
import pandas as pd

from attribution.readers.options import ReadOptions
from attribution.readers.parsing import delimited
from attribution.readers.parsing.cells import Cells
from attribution.readers.source import Source
from attribution.readers.tuners.build import build
from attribution.readers.tuners.fields import assignments, described, varies
from attribution.records.messages import Message
from attribution.records.names import keyword
from attribution.records.trials import Provenance, Trials
from attribution.records.units import US_PER_MS

REQUIRED = ["status", "perf_ms", "config"]
OPTIONAL = ["run_id", "compile_time_s"]
NOT_OUTCOMES = ["started", "deduplicated"]
ADAPTIVE = Message("read.helion_adaptive")


def read(source: Source, options: ReadOptions) -> Trials:
    frame = delimited.read_frame(
        source, REQUIRED, OPTIONAL, dtype={"config": object, "status": object, "run_id": object}
    )
    frame = frame[np.array([str(config).endswith(")") for config in frame["config"].tolist()], dtype=np.bool_)]
    runs = frame["run_id"].fillna("") if "run_id" in frame else pd.Series("", index=frame.index)
    # Trials can finish in another order than they start in.
    is_first = np.asarray(frame["config"] == frame["config"].groupby(runs).transform("first"))
    time_ms = Cells(np.asarray(frame["perf_ms"])).numbers
    status = Cells(np.asarray(frame["status"])).column.mapped(keyword)
    rows = np.flatnonzero(~status.where(lambda word: word in NOT_OUTCOMES) | (time_ms > 0))
    params = described(np.asarray(frame["config"])[rows], lambda text: assignments(text.partition("(")[2][:-1], "="))
    run = Cells(np.asarray(runs)[rows]).column.mapped(lambda name: f"#{name}")
    return build(
        source,
        options,
        Provenance("helion", unit="ms", time_column="perf_ms", notes=[ADAPTIVE]),
        time_us=time_ms[rows] * US_PER_MS,
        params={name: column for name, column in params.items() if column.levels != ((),)},
        shape={"run": run} if varies(run) else {},
        failure=status.take(rows).mapped(lambda word: None if word in ("ok", *NOT_OUTCOMES) else word),
        is_baseline=is_first[rows],
        sequence=rows,
        cost_s=Cells(np.asarray(frame["compile_time_s"])[rows]).numbers if "compile_time_s" in frame else None,
    )

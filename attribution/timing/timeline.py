"""One workload's times in the order that they were taken, few enough to draw."""

from typing import NamedTuple

import numpy as np

from attribution.records.trials import Trials
from attribution.records.values import Config
from attribution.records.workloads import Indices
from attribution.timing.marks import Marks
from attribution.timing.order import in_order

MOST_TRIALS, MOST_ASIDE = 1500, 300


class Moment(NamedTuple):
    number: int  # among the workload's trials, from 1; the failed ones count, as in the search's progress
    logged_us: float
    believed_us: float | None
    setup: str | None
    code: str | None  # why it is set aside
    params: Config


class Timeline(NamedTuple):
    moments: list[Moment]
    timed: int  # of which the moments may be a sample


def timeline_of(trials: Trials, marks: Marks, rows: Indices) -> Timeline:
    """`rows` are the workload's, ascending. A sample keeps the first, the fastest and those set aside."""
    rows = in_order(trials, rows, np.zeros(len(trials), dtype=np.int8))
    places = np.flatnonzero(np.isfinite(trials.time_us[rows]))
    rows = rows[places]
    believed, codes = marks.believed_us[rows], marks.code
    shown = np.random.default_rng(0).choice(len(rows), min(len(rows), MOST_TRIALS), replace=False)
    if len(rows):
        aside = np.flatnonzero(np.isnan(believed))[:MOST_ASIDE]
        shown = np.union1d(shown, [0, np.fmin(believed, np.inf).argmin(), *aside])
    moments = [
        Moment(
            at + 1,
            float(trials.time_us[row]),
            us if us == us else None,
            marks.setup.value(row),
            codes.value(row),
            trials.config(row),
        )
        for at, row, us in zip(places[shown].tolist(), rows[shown].tolist(), believed[shown].tolist(), strict=True)
    ]
    return Timeline(moments, len(rows))

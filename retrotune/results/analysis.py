"""What `analyze` returns."""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from attribution.records.clock import Clock
from attribution.records.column import ABSENT, Column
from attribution.records.errors import InputError
from attribution.records.findings import Finding
from attribution.records.messages import Message
from attribution.records.trials import LABELS
from attribution.records.values import Config
from attribution.retrospective.json_output import retrospective_json
from attribution.retrospective.report import Retrospective, WorkloadDetail
from attribution.retrospective.tuning import TuningRun
from retrotune.results.base import PageResult, apart_from

if TYPE_CHECKING:
    import pandas as pd

    from dashboard.reports.export import Excerpt

FIGURES = ("log_gain", "low", "high", "alone", "revert_cost")


class AnalysisResult(PageResult):
    """A retrospective. Times are microseconds, and gains are natural logarithms, positive where faster."""

    def __init__(self, report: Retrospective, run: TuningRun, title: str) -> None:
        self._report, self._run, self._title = report, run, title

    @property
    def headline(self) -> str:
        return str(self._report.summary.headline)

    @property
    def workloads(self) -> list[WorkloadDetail]:
        return self._report.workloads

    @property
    def findings(self) -> list[Finding]:
        return self._report.findings

    @cached_property
    def contributions(self) -> pd.DataFrame:
        """A row for each workload and parameter, or group of parameters that cannot be separated."""
        import pandas as pd

        parts = [part for detail in self.workloads for part in detail.contributions]
        ours: dict[str, Any] = {"params": [part.name for part in parts]}
        ours["factor"] = np.array([math.exp(part.log_gain) for part in parts])
        ours |= {name: np.array([getattr(part, name) for part in parts], dtype=float) for name in FIGURES}
        ours["basis"] = [part.basis for part in parts]
        ours["trust"] = [detail.trust for detail in self.workloads for _ in detail.contributions]
        workloads = self._run.timing.logged
        indices = [detail.index for detail in self.workloads for _ in detail.contributions]
        return pd.DataFrame(self._described(workloads.rows[workloads.bounds[indices]], {}, ours))

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Every trial of these workloads, as it was understood. A rate or a count of cycles keeps its own unit."""
        import pandas as pd

        timing = self._run.timing
        trials, clock = timing.trials, Clock(timing.trials.provenance)
        indices = [detail.index for detail in self.workloads]
        rows = np.flatnonzero(np.isin(timing.logged.workload_of_trial, indices))
        ours: dict[str, Any] = {}
        if not trials.provenance.relative_time:
            ours["time_us"] = trials.time_us[rows]
        if trials.provenance.relative_time or clock.is_rate:
            ours |= {clock.unit: clock.value(trials.time_us[rows])} if clock.unit else {}  # type: ignore[arg-type]
        ours["failure"] = _cells(trials.failure, rows)
        if timing.marks.is_aside.any():
            ours["set_aside"] = _cells(timing.marks.code, rows)
        others = {name: cells[rows] for name, cells in (trials.counters | trials.outcomes).items()}
        described = self._described(rows, trials.params, ours)
        return pd.DataFrame(described | apart_from(described, others))

    def json_fields(self) -> dict[str, Any]:
        return retrospective_json(self._report)

    def to_html(self) -> str:
        from dashboard.reports.html_export import as_html

        return as_html(self._excerpt())

    def to_markdown(self) -> str:
        from dashboard.reports.export import as_markdown

        return as_markdown(self._excerpt())

    def to_run_sheet(self) -> str:
        """The baseline, the best and the next experiments, as a CSV to fill in and give to `analyze` with the log."""
        from dashboard.reports.next_runs import next_runs_sheet, wanting_runs

        return next_runs_sheet(self._report.summary, wanting_runs(self.workloads) or self.workloads)

    def trials_to_enqueue(self) -> list[Config]:
        """The same runs, each for Optuna's `study.enqueue_trial`."""
        from dashboard.reports.next_runs import runs_of

        if len(self.workloads) > 1:
            raise InputError(Message("measure.enqueue_one_shape", count=len(self.workloads)))
        return runs_of(self.workloads[0])

    def __repr__(self) -> str:
        from dashboard.reports.terminal import terminal_text

        return terminal_text(self._report)

    def _excerpt(self) -> Excerpt:
        from dashboard.reports.export import Excerpt

        return Excerpt.of(self._report, self._title, self._run.timing)

    def _described(self, rows: np.ndarray, params: dict[str, Column], ours: dict[str, Any]) -> dict[str, Any]:
        """`ours`, after the columns that say which workload each row is of."""
        trials = self._run.timing.trials
        labels = {name: column for name in LABELS if any((column := getattr(trials, name)).levels)}
        columns = labels | apart_from([*labels, *ours], trials.shape | params)
        return {name: _cells(column, rows) for name, column in columns.items()} | ours


def _cells(column: Column, rows: np.ndarray) -> pd.Series:
    import pandas as pd

    used = column.take(rows).compacted()
    levels = pd.Series([*used.levels, *[None] * bool((used.codes == ABSENT).any())], dtype=object).infer_objects()
    return levels.take(used.codes).reset_index(drop=True)

"""What `compare` returns for two tuners' logs."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from attribution.comparison.build import Comparer
from attribution.comparison.report import Decision, Difference
from attribution.records.findings import Finding
from retrotune.results.base import PageResult, apart_from

if TYPE_CHECKING:
    import pandas as pd


class RunComparisonResult(PageResult):
    """Two runs of a kernel. Changes are logarithms, positive where slower."""

    def __init__(self, comparer: Comparer, fail_over: float | None, only_shared: bool = False) -> None:
        self._comparer, self._comparison = comparer, comparer.comparison(fail_over, only_shared=only_shared)

    @property
    def headline(self) -> str:
        return str(self._comparison.summary.headline)

    @property
    def decision(self) -> Decision:
        """The most urgent of the shapes': "broken", "retune", "unsure" or "keep"."""
        return self._comparison.summary.decision

    @property
    def passed(self) -> bool:
        """False where `fail_over` was not met."""
        gate = self._comparison.summary.gate
        return gate is None or gate.passed

    @property
    def workloads(self) -> list[Difference]:
        """The most urgent first."""
        return self._comparison.workloads

    @property
    def findings(self) -> list[Finding]:
        return self._comparison.findings

    @cached_property
    def shapes(self) -> pd.DataFrame:
        """A row for each shape that both runs have."""
        return self._frame([(one, one.figures) for one in self.workloads], list(self.workloads[0].figures))

    @cached_property
    def moved(self) -> pd.DataFrame:
        """A row for each value that moved on a shape."""
        names = ["param", "value", "log_change", "low", "high", "basis"]
        rows = [(one, {name: getattr(move, name) for name in names}) for one in self.workloads for move in one.moved]
        return self._frame(rows, names)

    def json_fields(self) -> dict[str, Any]:
        return self._comparison.json_fields()

    def to_html(self) -> str:
        from dashboard.comparisons.context import as_html
        from dashboard.comparisons.text import title_of

        return as_html(self._comparison, title_of(self._comparison.summary), self._comparer.dots)

    def to_markdown(self) -> str:
        from dashboard.comparisons.text import as_markdown, title_of

        return as_markdown(self._comparison, title_of(self._comparison.summary))

    def to_run_sheet(self) -> str:
        """The runs that would settle what is open, as CSV. Filled in, it is one more log of the new run."""
        from dashboard.comparisons.text import as_run_sheet

        return as_run_sheet(self._comparison)

    def __repr__(self) -> str:
        from dashboard.comparisons.text import as_terminal_text

        return as_terminal_text(self._comparison)

    def _frame(self, rows: list[tuple[Difference, dict[str, Any]]], names: list[str]) -> pd.DataFrame:
        import pandas as pd

        cells = [apart_from(names, one.identity) | own for one, own in rows]
        return pd.DataFrame(cells) if cells else pd.DataFrame(columns=names)

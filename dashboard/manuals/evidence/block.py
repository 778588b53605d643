"""One block of evidence. The page, the offline file, Markdown and CSV all come from this record."""

from dataclasses import dataclass

from attribution.records.csv_text import to_csv
from dashboard.charts.base import Chart
from dashboard.reports.tables import Table


@dataclass(frozen=True)
class Evidence:
    """Has a table, a chart or both."""

    title: str
    table: Table | None = None
    chart: Chart | None = None
    height: int = 360
    note: str = ""
    shape: str = ""  # the key of the workload that it is about

    def csv(self) -> str:
        table = self.table or Table([], [])
        return self.chart.csv() if self.chart else to_csv(table.columns, table.rows)

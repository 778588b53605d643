"""The charts that a workload's page can show, by name, and where each is loaded from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from attribution.retrospective.report import Summary, WorkloadDetail
from attribution.timing.timeline import Timeline
from dashboard.charts.base import Chart
from dashboard.charts.costs import costs
from dashboard.charts.order import order_chart, order_title
from dashboard.charts.roofline import roofline
from dashboard.charts.search import best_by_time, best_by_trial
from dashboard.charts.sweeps import sweep_chart
from dashboard.charts.waterfall import waterfall

BUILDERS: dict[str, Callable[[WorkloadDetail, Summary], Chart | None]] = {
    "waterfall": waterfall,
    "costs": costs,
    "roofline": roofline,
    "search": best_by_trial,
    "search_time": best_by_time,
}
ORDER = "order"  # drawn from the trials, which a workload's record does not hold
SWEEP = "sweep-"  # then the sweep's number
MOST_SWEEPS = 16

Inliner = Callable[[str, Chart], str]  # from "workload key/chart name" and that chart to its JSON


@dataclass(frozen=True)
class Slot:
    """A chart's place in a page."""

    title: str
    url: str = ""
    csv_url: str = ""
    inline: str = ""


def chart_named(name: str, detail: WorkloadDetail, summary: Summary) -> Chart | None:
    if name in BUILDERS:
        return BUILDERS[name](detail, summary)
    sweeps = {f"{SWEEP}{number}": sweep for number, sweep in enumerate(detail.sweeps)}
    return sweep_chart(sweeps[name], detail, summary) if name in sweeps else None


def draw_afresh(place: str, chart: Chart) -> str:
    return chart.json()


class Slots:
    """In a template, `charts.waterfall` is that chart's slot, or None where there is no evidence for it."""

    def __init__(
        self, summary: Summary, detail: WorkloadDetail, source: str | Inliner, timeline: Timeline | None
    ) -> None:
        """`source` is the report's URL, or what writes the charts into the page."""
        self._summary, self._detail, self._source = summary, detail, source
        self._made: dict[str, Slot | None] = {}
        self._timeline = timeline

    def __getitem__(self, name: str) -> Slot | None:
        if name == ORDER:
            return self.order
        if name not in self._made:
            chart = chart_named(name, self._detail, self._summary)
            self._made[name] = self._slot(name, chart) if chart else None
        return self._made[name]

    @cached_property
    def order(self) -> Slot | None:
        if callable(self._source):
            chart = order_chart(self._timeline, self._summary) if self._timeline else None
            return self._slot(ORDER, chart) if chart else None
        is_drawn = self._detail.trials - self._detail.failed > 1 and not self._summary.winners_only
        return self._linked(ORDER, order_title(self._detail.trials - self._detail.failed)) if is_drawn else None

    def sweeps(self) -> Iterator[Slot | None]:
        return (self[f"{SWEEP}{number}"] for number in range(min(len(self._detail.sweeps), MOST_SWEEPS)))

    def _slot(self, name: str, chart: Chart) -> Slot:
        if callable(self._source):
            return Slot(chart.title, inline=self._source(f"{self._detail.key}/{name}", chart))
        return self._linked(name, chart.title)

    def _linked(self, name: str, title: str) -> Slot:
        url = f"{self._source}charts/{self._detail.key}/{name}"
        return Slot(title, f"{url}.json", f"{url}.csv")

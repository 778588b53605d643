"""One parameter at a time: the time at each of its values."""

import math

from bokeh.models import BasicTicker, ColumnDataSource, FactorRange, NoOverlap, NumeralTickFormatter, Range1d

from attribution.records.clock import Clock
from attribution.records.messages import say
from attribution.records.values import brief, show_value
from attribution.retrospective.report import Summary, WorkloadDetail
from attribution.split.parts import Sweep
from dashboard.charts.base import GAIN, INK, NEUTRAL, SERIES, Chart, Figure, add_tooltip, new_figure

HEIGHT = 190
LONGEST_LABEL = 14
FROM_BASELINE = SERIES[1]
TIMES_BEHIND = 4  # a time this much slower than the best's would flatten the lines that matter


def sweep_chart(sweep: Sweep, detail: WorkloadDetail, summary: Summary) -> Chart:
    clock = Clock(summary)
    lines = [sweep.from_best_us, sweep.fastest_us, sweep.from_baseline_us or [None] * len(sweep.values)]
    rows = [
        [value, *(time and clock.value(time) for time in times)]
        for value, *times in zip(sweep.values, *lines, strict=True)
    ]
    names = [
        f"{name} ({clock.unit})" for name in ("others at the best", "fastest with any others", "others at the baseline")
    ]
    return Chart(sweep.param, [sweep.param, *names], rows, lambda: _draw(sweep, clock, _shared_top(detail, clock)))


def _shared_top(detail: WorkloadDetail, clock: Clock) -> float:
    """A workload's sweeps share a scale, so that steep means dear; one that is far steeper takes its own."""
    times = [time for sweep in detail.sweeps for time in sweep.from_best_us + sweep.fastest_us if time]
    limit = TIMES_BEHIND * min(times)
    return max(clock.value(time) for time in times if time <= limit)


def _draw(sweep: Sweep, clock: Clock, top: float) -> Figure:
    lines = [
        (say("chart.sweep_retuned"), NEUTRAL, sweep.fastest_us),
        (say("chart.sweep_at_best"), GAIN, sweep.from_best_us),
    ]
    if shows_baseline(sweep):
        lines.insert(0, (say("chart.sweep_at_baseline"), FROM_BASELINE, sweep.from_baseline_us))
    labels = _labels(sweep)
    points = [
        (label, show_value(value), clock.value(time), clock(time), name, colour)
        for name, colour, times in lines
        for label, value, time in zip(labels, sweep.values, times, strict=True)
        if time
    ]
    columns = dict(
        zip(["x", "value", "y", "time", "line", "colour"], map(list, zip(*points, strict=True)), strict=True)
    )
    plot = new_figure(HEIGHT, x_range=FactorRange(*labels), y_range=Range1d(0, 1.12 * max(top, *columns["y"])))
    if all(type(value) in (int, float, bool) for value in sweep.values):
        xs, ys = ([[point[at] for point in points if point[4] == name] for name, _, _ in lines] for at in (0, 2))
        plot.multi_line(xs, ys, color=[colour for _, colour, _ in lines], line_width=2)
    dots = plot.scatter("x", "y", color="colour", size=7 if len(labels) < 20 else 4, source=ColumnDataSource(columns))
    if sweep.best_at is not None and (best_us := sweep.from_best_us[sweep.best_at]):
        plot.scatter([labels[sweep.best_at]], [clock.value(best_us)], size=15, fill_color=None, line_color=INK)
    _axes(plot, labels)
    add_tooltip(plot, [dots], [("chart.value", "value"), ("column.measured", "time"), ("chart.line", "line")])
    return plot


def shows_baseline(sweep: Sweep) -> bool:
    around_best = [time for time in sweep.fastest_us + sweep.from_best_us if time]
    around_baseline = [time for time in sweep.from_baseline_us if time]
    return len(around_baseline) > 1 and max(around_baseline) <= TIMES_BEHIND * max(around_best)


def _labels(sweep: Sweep) -> list[str]:
    """An axis needs distinct labels, which 1 and "1", or two long names cut short, are not."""
    shown = [brief(value) for value in sweep.values]
    short = [text if len(text) <= LONGEST_LABEL else f"{text[:6]}…{text[-7:]}" for text in shown]
    return short if len(set(short)) == len(short) else [f"{at + 1}: {text}" for at, text in enumerate(short)]


def _axes(plot: Figure, labels: list[str]) -> None:
    plot.xgrid.visible = False
    longest = max(map(len, labels))
    if longest > 8 and len(labels) > 8:
        plot.xaxis[0].update(major_label_text_font_size="0px", axis_label=say("chart.many_values", count=len(labels)))
    elif longest > 4 and len(labels) * longest > 24:
        plot.xaxis.major_label_orientation = math.pi / 5
    if len(labels) > 8:  # fewer fit, once slanted
        plot.xaxis.major_label_policy = NoOverlap()
    plot.yaxis[0].update(formatter=NumeralTickFormatter(format="0,0.[000]"))
    plot.yaxis.ticker = plot.ygrid.ticker = BasicTicker(desired_num_ticks=3)

"""Each configuration's time in the new run against its time in the old one."""

from itertools import compress

from bokeh.models import ColumnDataSource, Range1d

from attribution.comparison.report import MOST_DOTS, ComparisonSummary, Difference, Dot
from attribution.records.clock import Clock
from attribution.records.messages import say
from attribution.records.values import identity, show_config
from attribution.text.strings import clipped
from dashboard.charts.base import GAIN, INK, LOSS, NEUTRAL, SERIES, Chart, Figure, add_tooltip, new_figure
from dashboard.charts.order import LONGEST_NAME, add_legend, plain_log_ticks

HEIGHT = 380
COLOURS = [LOSS, SERIES[2], SERIES[3]]


def scatter(summary: ComparisonSummary, difference: Difference, dots: list[Dot]) -> Chart | None:
    if len(dots) < 2:
        return None
    clock = Clock(summary)
    rows = [[show_config(dot.params), clock.value(dot.old_us), clock.value(dot.new_us)] for dot in dots]
    columns = ["configuration", f"old ({clock.unit})", f"new ({clock.unit})"]
    return Chart(scatter_title(difference), columns, rows, lambda: _draw(difference, dots, clock))


def scatter_title(difference: Difference) -> str:
    is_sample = difference.shared > MOST_DOTS
    return (
        say("compare.scatter_sample", shown=MOST_DOTS, count=difference.shared) if is_sample else say("compare.scatter")
    )


def _draw(difference: Difference, dots: list[Dot], clock: Clock) -> Figure:
    values = [clock.value(time) for dot in dots for time in (dot.old_us, dot.new_us)]
    margin = max((max(values) / min(values)) ** 0.05, 1.01)
    ends = min(values) / margin, max(values) * margin
    plot = new_figure(HEIGHT, x_axis_type="log", y_axis_type="log", x_range=Range1d(*ends), y_range=Range1d(*ends))
    diagonal = plot.line(ends, ends, color=NEUTRAL, line_dash="dashed")
    size = 7 if len(dots) < 100 else 4.5
    entries = [
        (name, plot.scatter("x", "y", source=_source(some, clock), size=size, color=colour, alpha=0.7, line_color=None))
        for name, colour, some in _groups(difference, dots)
    ]
    add_tooltip(
        plot,
        [drawn for _, drawn in entries],
        [("chart.old", "old"), ("chart.new", "new"), ("chart.configuration", "config")],
    )
    was, now = difference.best_times
    winners = [("old", "square", was, difference.kept_us), ("new", "circle", difference.new_best_was_us, now)]
    for side, marker, old_us, new_us in winners:
        if old_us and new_us:
            ring = plot.scatter(
                [clock.value(old_us)], [clock.value(new_us)], marker=marker, size=13, fill_color=None, line_color=INK
            )
            entries.append((say(f"compare.winner_{side}"), ring))
    for axis, grid, side in ((plot.xaxis, plot.xgrid, "old"), (plot.yaxis, plot.ygrid, "new")):
        plain_log_ticks(axis, grid, *ends)
        axis[0].axis_label = say(f"compare.axis_{side}", unit=clock.unit or "?")
    add_legend(plot, [*entries, (say("compare.same_time"), diagonal)])
    return plot


def _groups(difference: Difference, dots: list[Dot]) -> list[tuple[str, str, list[Dot]]]:
    """A configuration takes the colour of its largest move."""
    groups, rest = [], dots
    for move, colour in zip(difference.moved, COLOURS, strict=False):
        has = [identity(dot.params.get(move.param)) == identity(move.value) for dot in rest]
        groups.append((clipped(move.name, LONGEST_NAME), colour, list(compress(rest, has))))
        rest = [dot for dot, taken in zip(rest, has, strict=True) if not taken]
    return [*groups, (say("compare.others" if groups else "compare.shared"), GAIN, rest)]


def _source(dots: list[Dot], clock: Clock) -> ColumnDataSource:
    return ColumnDataSource(
        {
            "x": [clock.value(dot.old_us) for dot in dots],
            "y": [clock.value(dot.new_us) for dot in dots],
            "old": [clock(dot.old_us) for dot in dots],
            "new": [clock(dot.new_us) for dot in dots],
            "config": [show_config(dot.params)[:160] for dot in dots],
        }
    )

"""Each time against the order of the trials, with suspects and set-ups marked."""

import math
from collections import Counter

from bokeh.models import ColumnDataSource, FixedTicker, Legend, Range1d

from attribution.records.clock import Clock
from attribution.records.messages import say
from attribution.records.values import show_config
from attribution.retrospective.report import Summary
from attribution.text.figures import number
from attribution.timing.timeline import MOST_TRIALS, Moment, Timeline
from dashboard.charts.base import FONT, GAIN, INK, LOSS, MUTED, NEUTRAL, SERIES, Chart, Figure, add_tooltip, new_figure

HEIGHT = 280
COLOURS = [colour for colour in SERIES if colour not in (LOSS, INK)]
LONGEST_NAME = 26
STEPS = [(1,), (1, 3), (1, 2, 5), (1, 1.5, 2, 3, 5, 7)]
FEWEST_TICKS = 4


def order_chart(timeline: Timeline, summary: Summary) -> Chart | None:
    if len(timeline.moments) < 2:
        return None
    clock = Clock(summary)
    columns = [
        "trial",
        f"as logged ({clock.unit})",
        f"as believed ({clock.unit})",
        "setup",
        "set_aside",
        "configuration",
    ]
    rows = [
        [
            one.number,
            clock.value(one.logged_us),
            one.believed_us and clock.value(one.believed_us),
            one.setup,
            one.code,
            show_config(one.params),
        ]
        for one in timeline.moments
    ]
    return Chart(order_title(timeline.timed), columns, rows, lambda: _draw(timeline.moments, summary, clock))


def order_title(timed: int) -> str:
    return say("timing.chart") if timed <= MOST_TRIALS else say("timing.chart_sample", count=timed)


def _draw(moments: list[Moment], summary: Summary, clock: Clock) -> Figure:
    values = [clock.value(time) for one in moments for time in (one.logged_us, one.believed_us) if time]
    low, high = min(values), max(values)
    margin = max((high / low) ** 0.07, 1.01)
    plot = new_figure(HEIGHT, y_axis_type="log", y_range=Range1d(low / margin, high * margin))
    size, believed = 6 if len(moments) < 300 else 3.5, [one for one in moments if one.believed_us]

    def dots(some: list[Moment], *, logged: bool = True, **look: object) -> Figure:
        return plot.scatter("x", "y", source=_source(some, summary, clock, logged), **{"size": size} | look)

    entries = [(name, dots(some, color=colour, alpha=0.8)) for name, colour, some in _by_setup(believed)]
    if corrected := [one for one in believed if not math.isclose(one.believed_us or 0, one.logged_us, rel_tol=0.002)]:
        entries.append((say("timing.corrected"), dots(corrected, logged=False, fill_color=None, line_color=NEUTRAL)))
    for code in dict.fromkeys(one.code for one in moments if one.code):
        aside = [one for one in moments if one.code == code]
        marker = "x" if len(entries) % 2 else "cross"
        entries.append(
            (say(f"suspect.label_{code}").capitalize(), dots(aside, color=LOSS, marker=marker, size=10, line_width=2))
        )
    add_tooltip(
        plot,
        [drawn for _, drawn in entries],
        [
            ("chart.trial", "x"),
            ("column.measured", "time"),
            ("chart.setup", "setup"),
            ("chart.configuration", "config"),
        ],
    )
    if believed:
        best = [min(believed, key=lambda one: one.believed_us or 0)]
        entries.append((say("timing.best"), dots(best, logged=False, size=15, fill_color=None, line_color=INK)))
    _axes(plot, clock, low / margin, high * margin)
    add_legend(plot, entries)
    return plot


def _by_setup(moments: list[Moment]) -> list[tuple[str, str, list[Moment]]]:
    named = [name for name, _ in Counter(one.setup for one in moments).most_common(len(COLOURS))]
    if len(named) < 2:
        return [(say("timing.trials"), GAIN, moments)] if moments else []
    groups = [
        (_short(str(name)), colour, [one for one in moments if one.setup == name])
        for name, colour in zip(named, COLOURS, strict=False)
    ]
    others = [one for one in moments if one.setup not in named]
    return groups + [(say("timing.other_setups"), NEUTRAL, others)] * bool(others)


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"…{name[1 - LONGEST_NAME :]}"


def _source(moments: list[Moment], summary: Summary, clock: Clock, logged: bool) -> ColumnDataSource:
    return ColumnDataSource(
        {
            "x": [one.number for one in moments],
            "y": [clock.value(one.logged_us if logged else one.believed_us or math.nan) for one in moments],
            "time": [clock(one.logged_us) for one in moments],
            "setup": [one.setup or "–" for one in moments],
            "config": [show_config(summary.varying(one.params))[:160] for one in moments],
        }
    )


def plain_log_ticks(axis: Figure, grid: Figure, low: float, high: float) -> None:
    """A logarithmic axis, with plain numbers however little of a decade it spans."""
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    choices = [
        [tick for power in decades for step in steps if low <= (tick := step * 10.0**power) <= high] for steps in STEPS
    ]
    step = 10 ** math.floor(math.log10((high - low) / 2))
    step *= 1 if high - low < 7 * step else 2 if high - low < 14 * step else 5
    even = [float(f"{step * place:.6g}") for place in range(math.ceil(low / step), math.floor(high / step) + 1)]
    ticks = next((ticks for ticks in choices if len(ticks) >= FEWEST_TICKS), even)
    ticks = [int(tick) if tick.is_integer() else tick for tick in ticks]
    axis.ticker = grid.ticker = FixedTicker(ticks=ticks)
    axis[0].major_label_overrides = {tick: number(tick) for tick in ticks}


def _axes(plot: Figure, clock: Clock, low: float, high: float) -> None:
    plain_log_ticks(plot.yaxis, plot.ygrid, low, high)
    name = say("timing.axis_rate" if clock.is_rate else "timing.axis_time")
    plot.yaxis[0].axis_label = say("chart.with_unit", name=name, unit=clock.unit) if clock.unit else name
    plot.xaxis[0].axis_label = say("timing.axis_trial")
    plot.xaxis[0].ticker.min_interval, plot.xgrid.visible = 1, False


def add_legend(plot: Figure, entries: list[tuple[str, Figure]]) -> None:
    legend = Legend(
        items=[(name, [drawn]) for name, drawn in entries], ncols=2 if len(entries) > 3 else 3, location="left"
    )
    legend.update(
        border_line_color=None,
        label_text_font=FONT,
        label_text_font_size="12px",
        label_text_color=MUTED,
        padding=0,
        margin=4,
        spacing=10,
    )
    plot.add_layout(legend, "above")

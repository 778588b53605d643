"""A journey's charts: its waterfall, the parts of one change, and its history."""

from collections.abc import Sequence
from typing import NamedTuple

from bokeh.models import ColumnDataSource, Label, Range1d, Span

from attribution.journey.labels import speed, timer_name
from attribution.journey.report import Comparison, JourneySummary, Step, StepProfile
from attribution.records.messages import say
from attribution.records.metrics import LATENCY
from attribution.records.units import US_PER_MS, US_PER_S
from attribution.text.figures import UNKNOWN, duration, signed
from attribution.text.strings import clipped
from dashboard.charts.base import FONT, GAIN, INK, LINE, LOSS, MUTED, NEUTRAL, Chart, Figure, add_tooltip, new_figure
from dashboard.charts.roofline import roofline_chart
from dashboard.charts.waterfall import rows_height

LONGEST_LABEL, LONGEST_KEY = 38, 15
HISTORY_HEIGHT = 300


class StepBar(NamedTuple):
    label: str
    start_us: float
    end_us: float
    figure: str
    colour: str


def step_bars(summary: JourneySummary) -> list[StepBar]:
    timer, steps = summary.timer, summary.steps
    if timer is None or len(steps) < 2:
        return []
    times = [step.times_us[timer] for step in steps]
    moves = [
        _move(step.title, before, after, step.outcome == "within_noise")
        for step, before, after in zip(steps[1:], times, times[1:], strict=False)
    ]
    end = say("chart.now") if summary.all_steps[-1] is steps[-1] else steps[-1].title
    return [_total(steps[0].title, times[0]), *moves, _total(end, times[-1])]


def change_bars(summary: JourneySummary, pair: Comparison) -> list[StepBar]:
    if pair.before_us is None or pair.after_us is None or len(pair.subtotals) < 2:
        return []
    bars = [_total(summary.steps[pair.before].title, pair.before_us)]
    for part in pair.subtotals:
        bars.append(_move(str(part.label), bars[-1].end_us, bars[-1].end_us + part.delta_us))
    return [*bars, _total(summary.steps[pair.after].title, pair.after_us)]


def waterfall(summary: JourneySummary) -> Chart | None:
    title = say("chart.steps", timer=timer_name(summary.timer))
    return _bridge(title, step_bars(summary), _target_us(summary))


def parts(summary: JourneySummary, pair: Comparison) -> Chart | None:
    return _bridge(say("chart.parts"), change_bars(summary, pair), None)


def operators(profile: StepProfile) -> Chart | None:
    groups = [_legend_key(str(label)) for label in profile.point_operators]
    return roofline_chart(profile.points, profile.roofs, groups=groups) if profile.points else None


def _legend_key(name: str) -> str:
    """Fused kernels differ in their last words, and a phone's legend has room for few."""
    end = name[-LONGEST_KEY:]
    return name if end == name else f"…{end.partition('_')[2] or end}"


def history(summary: JourneySummary) -> Chart | None:
    """Steps that were timed in another way are left out."""
    timer = summary.timer or next(iter(summary.steps[-1].times_us))
    shown = [
        (number, step, step.times_us[timer]) for number, step in enumerate(summary.steps, 1) if timer in step.times_us
    ]
    rows = [[number, step.title, time, step.regression] for number, step, time in shown]
    title = say("chart.history", timer=timer_name(timer))
    target_us = _target_us(summary) if timer != "kernel" else None
    return Chart(title, ["number", "step", "time_us", "regression"], rows, lambda: _draw_history(shown, target_us))


def _total(label: str, time_us: float) -> StepBar:
    return StepBar(label, 0, time_us, duration(time_us), INK)


def _move(label: str, start_us: float, end_us: float, is_noise: bool = False) -> StepBar:
    colour = NEUTRAL if is_noise else GAIN if end_us <= start_us else LOSS
    return StepBar(label, start_us, end_us, signed(end_us - start_us), colour)


def _target_us(summary: JourneySummary) -> float | None:
    metric = "kernel_ms" if summary.timer == "kernel" else LATENCY
    return next((target.limit * US_PER_MS for target in summary.targets if target.name == metric), None)


def _bridge(title: str, bars: list[StepBar], target_us: float | None) -> Chart | None:
    rows = [[bar.label, bar.end_us - bar.start_us, bar.end_us] for bar in bars]
    return Chart(title, ["what", "amount_us", "time_us"], rows, lambda: _draw_bridge(bars, target_us)) if bars else None


def _draw_bridge(bars: list[StepBar], target_us: float | None) -> Figure:
    longest = max(target_us or 0, *(bar.end_us for bar in bars))
    scale, unit = _unit(longest)
    ends, rows = [bar.end_us / scale for bar in bars], list(range(len(bars)))
    left, top = min(0, *ends), -1.15 if target_us else -0.66
    plot = new_figure(
        rows_height(len(bars)), x_range=Range1d(left, 1.04 * longest / scale), y_range=Range1d(len(bars) - 0.64, top)
    )
    columns = {name: [getattr(bar, name) for bar in bars] for name in ("label", "figure", "colour")}
    columns |= {"row": rows, "start": [bar.start_us / scale for bar in bars], "end": ends}
    source = ColumnDataSource(
        columns
        | {"short": [clipped(bar.label, LONGEST_LABEL) for bar in bars], "time": [duration(bar.end_us) for bar in bars]}
    )
    plot.hbar(y=rows, left=left, right=plot.x_range.end, height=0.36, color=LINE, alpha=0.35, line_color=None)
    plot.segment(x0=ends[:-1], x1=ends[:-1], y0=rows[:-1], y1=rows[1:], color=NEUTRAL)
    drawn = plot.hbar(y="row", left="start", right="end", height=0.36, source=source, color="colour", border_radius=2)
    style = {
        "x": left,
        "y": "row",
        "y_offset": -10,
        "source": source,
        "text_font": {"value": FONT},
        "text_font_size": "13px",
    }
    plot.text(text="figure", x_offset=2, text_font_style="bold", text_color="colour", **style)
    plot.text(text="short", x_offset=80, text_color=INK, **style)
    if target_us:
        _mark_target(
            plot, target_us, scale, "height", y=top, y_offset=-2, x_offset=-5, text_align="right", text_baseline="top"
        )
    plot.xaxis.axis_label = say("chart.iteration_axis", unit=unit)
    plot.yaxis.visible = plot.ygrid.visible = False
    add_tooltip(plot, [drawn], [("column.what", "label"), ("chart.amount", "figure"), ("column.time", "time")])
    return plot


def _draw_history(shown: Sequence[tuple[int, Step, float]], target_us: float | None) -> Figure:
    numbers, steps, times = zip(*shown, strict=True)
    scale, unit = _unit(max(times))
    span = [*times, *filter(None, [target_us])]
    margin = max(0.12 * (max(span) - min(span)), 0.04 * max(span))
    plot = new_figure(HISTORY_HEIGHT, y_range=Range1d(max(0, min(span) - margin) / scale, (max(span) + margin) / scale))
    source = ColumnDataSource(
        {
            "number": numbers,
            "y": [time / scale for time in times],
            "step": [step.title for step in steps],
            "time": [duration(time) for time in times],
            "change": [str(speed(step.speedup)) if step.speedup else UNKNOWN for step in steps],
            "marker": ["triangle" if step.regression else "circle" for step in steps],
            "colour": [LOSS if step.regression else GAIN for step in steps],
            "size": [13 if step.regression else 6 if len(steps) < 100 else 3 for step in steps],
        }
    )
    plot.line("number", "y", source=source, color=GAIN, line_width=1.5, alpha=0.6)
    points = plot.scatter("number", "y", source=source, marker="marker", color="colour", size="size")
    if target_us:
        _mark_target(plot, target_us, scale, "width", x=6, x_units="screen", y_offset=3)
    plot.xaxis.axis_label, plot.xaxis.ticker.min_interval = say("column.step"), 1
    plot.yaxis.axis_label, plot.xgrid.visible = say("chart.iteration_axis", unit=unit), False
    add_tooltip(plot, [points], [("column.step", "step"), ("column.time", "time"), ("chart.since_last", "change")])
    return plot


def _mark_target(plot: Figure, target_us: float, scale: float, dimension: str, **place: object) -> None:
    at = target_us / scale
    plot.add_layout(Span(location=at, dimension=dimension, line_color=MUTED, line_dash="dashed", line_width=1.5))
    text = {
        "text": say("chart.target", time=target_us),
        "text_font": FONT,
        "text_font_size": "12px",
        "text_color": MUTED,
    }
    plot.add_layout(Label(**{"x": at, "y": at, **text, **place}))


def _unit(time_us: float) -> tuple[float, str]:
    return (US_PER_S, "s") if time_us >= 1e7 else (US_PER_MS, "ms") if time_us >= 1e3 else (1, "µs")

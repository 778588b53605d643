"""The waterfall: from the baseline to the best, one change at a time."""

import math
from functools import reduce
from itertools import accumulate
from operator import add

from bokeh.models import ColumnDataSource, FixedTicker, Range1d

from attribution.records.clock import Clock
from attribution.records.messages import say
from attribution.retrospective.bars import Bar, bars_of
from attribution.retrospective.headlines import change_of
from attribution.retrospective.report import Summary, WorkloadDetail
from attribution.text.figures import factor, number
from attribution.text.strings import clipped
from dashboard.charts.base import FONT, GAIN, INK, LOSS, NEUTRAL, Chart, Figure, add_tooltip, new_figure

ROW_HEIGHT, AXIS_HEIGHT = 42, 52
MOST_BARS = 8  # with the total, as many as fit on a laptop's first screen
LONGEST_LABEL = 60


def rows_height(rows: int) -> int:
    return ROW_HEIGHT * rows + AXIS_HEIGHT


def waterfall(detail: WorkloadDetail, summary: Summary) -> Chart | None:
    if not detail.contributions:
        return None
    fields = ["log_gain", "low", "high", "alone", "revert_cost", "basis"]
    rows = [
        [str(change_of(detail, part.params)), math.exp(part.log_gain), *(getattr(part, field) for field in fields)]
        for part in detail.contributions
    ]
    title = say("chart.waterfall_estimated" if detail.trust else "chart.waterfall")
    return Chart(title, ["change", "factor", *fields], rows, lambda: _draw(detail, Clock(summary)))


def _labelled_bars(detail: WorkloadDetail) -> dict[Bar, str]:
    """Where there are too many, the smallest share the last bar."""
    bars = bars_of(detail)
    small = sorted(bars, key=lambda bar: -abs(bar.log_gain))[MOST_BARS - 1 :] if len(bars) > MOST_BARS else []
    labelled = {bar: str(change_of(detail, list(bar.params))) for bar in bars if bar not in small}
    if small:
        labelled[reduce(add, small)] = say("chart.smaller_changes", count=len(small))
    return labelled


def _draw(detail: WorkloadDetail, clock: Clock) -> Figure:
    bars = _labelled_bars(detail)
    ends = list(accumulate(bar.log_gain for bar in bars))
    margins = [(bar.margin or 0) if detail.trust else 0 for bar in bars]
    low = min(0, *(end - margin for end, margin in zip(ends, margins, strict=True)))
    high = max(end + margin for end, margin in zip(ends, margins, strict=True))
    left, right = low - (high - low) * 0.01, high + (high - low) * 0.03
    plot = new_figure(
        rows_height(len(bars) + 1), x_range=Range1d(left, right), y_range=Range1d(len(bars) + 0.36, -0.66)
    )
    source = ColumnDataSource(_columns(detail, clock, bars, ends))
    plot.segment(x0=ends, x1=ends, y0=list(range(len(bars))), y1=list(range(1, len(bars) + 1)), color=NEUTRAL)
    drawn = plot.hbar(
        y="row", left="start", right="end", height=0.36, source=source, border_radius=2, color="colour",
        fill_alpha="alpha", hatch_pattern="hatch", hatch_color="colour", hatch_scale=8, hatch_weight=0.6,
    )  # fmt: skip
    if detail.trust:
        _whiskers(plot, ends, margins)
    label_rows(plot, source, left)
    _speedup_axis(plot, left, right)
    add_tooltip(
        plot,
        [drawn],
        [("column.parameter_change", "change"), ("chart.contribution", "factor"), ("chart.so_far", "so_far")],
    )
    return plot


def _columns(detail: WorkloadDetail, clock: Clock, bars: dict[Bar, str], ends: list[float]) -> dict[str, list]:
    """One row per bar, then the total."""
    times = [clock(side.time_us) for side in (detail.baseline, detail.best) if side]
    changes = [*bars.values(), say("chart.total", times=" → ".join(times))]
    gains = [*(bar.log_gain for bar in bars), ends[-1]]
    estimated = [*(bool(detail.trust) for _ in bars), False]
    return {
        "row": list(range(len(gains))),
        "start": [0, *ends[:-1], 0],
        "end": [*ends, ends[-1]],
        "colour": [*(GAIN if bar.log_gain >= 0 else LOSS for bar in bars), INK],
        "alpha": [0.15 if flag else 1 for flag in estimated],
        "hatch": ["/" if flag else " " for flag in estimated],
        "change": changes,
        "label": [clipped(text, LONGEST_LABEL) for text in changes],
        "factor": [factor(gain) for gain in gains],
        "so_far": [factor(end) for end in (*ends, ends[-1])],
    }


def _whiskers(plot: Figure, ends: list[float], margins: list[float]) -> None:
    rows = list(range(len(ends)))
    lows, highs = ([end + sign * margin for end, margin in zip(ends, margins, strict=True)] for sign in (-1, 1))
    plot.segment(x0=lows, x1=highs, y0=rows, y1=rows, color=INK, line_width=1.5)
    plot.scatter(x=lows + highs, y=rows + rows, marker="dash", angle=math.pi / 2, size=9, color=INK, line_width=1.5)


def label_rows(plot: Figure, source: ColumnDataSource, left: float) -> None:
    """Above each bar, where they fit on a phone too."""
    plot.yaxis.visible = plot.ygrid.visible = False
    style = {"x": left, "y": "row", "y_offset": -10, "source": source, "text_font": {"value": FONT}}
    plot.text(text="factor", x_offset=8, text_font_size="13px", text_font_style="bold", text_color="colour", **style)
    plot.text(text="label", x_offset=60, text_font_size="13px", text_color=INK, **style)


def _speedup_axis(plot: Figure, left: float, right: float) -> None:
    ticks = {math.log(speedup): f"{number(speedup)}×" for speedup in _round_speedups(math.exp(left), math.exp(right))}
    plot.xaxis[0].update(ticker=FixedTicker(ticks=list(ticks)), major_label_overrides=ticks)
    plot.xaxis.axis_label = say("chart.speedup_axis")
    plot.xgrid.ticker = plot.xaxis[0].ticker


def _round_speedups(low: float, high: float) -> list[float]:
    ladders = [[1 + step * rung for rung in range(-9, 40)] for step in (0.02, 0.05, 0.1)]
    ladders += [[0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 4, 5]]
    ladders += [[float(base**power) for power in range(-4, 24)] for base in (2, 4, 10)]
    inside = ([rung for rung in ladder if low <= rung <= high] for ladder in ladders if ladder[-1] > high)
    return next((rungs for rungs in inside if len(rungs) <= 7), [1.0])

"""The guide's two charts: which rule covers which shape, and loss against budget."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

from bokeh.models import ColumnDataSource, FixedTicker, NoOverlap, NumeralTickFormatter, PlainText, Range1d

from attribution.guide.advice import Budget, Guide, SearchSpace, ShapeMap
from attribution.records.messages import say
from attribution.records.values import show_config
from attribution.text.figures import number, percent, tuning_time
from dashboard.charts.base import FONT, GAIN, INK, NEUTRAL, SERIES, Chart, Figure, add_tooltip, new_figure

MOST_TICKS = 6
MOST_NUMBERED = 60  # points that carry their rule's number
NUDGE = 0.025  # of the map's width
LOSS_SHOWN = 0.25  # beyond this the curve leaves the chart, so that its useful end stays readable


def map_chart(guide: Guide) -> Chart | None:
    shape_map = guide.shape_map
    if shape_map is None:
        return None
    rows = [
        [*map(point.shape.get, guide.shape_names), point.rule + 1, point.loss, show_config(point.best)]
        for point in shape_map.points
    ]
    columns = [*guide.shape_names, "rule", "loss of the rule", "best configuration"]
    return Chart(say("chart.map"), columns, rows, lambda: _draw_map(shape_map, len(guide.rules)))


def budget_chart(guide: Guide) -> Chart | None:
    space = guide.space
    if space.chosen.expected_loss is None:
        return None
    rows = [[point.size, point.expected_loss, point.worst_loss, point.cost_s] for point in space.curve]
    columns = ["configurations", "mean loss", "worst loss", "seconds to tune one shape"]
    return Chart(say("chart.budget"), columns, rows, lambda: _draw_curve(space))


def _draw_map(shape_map: ShapeMap, rules: int) -> Figure:
    points = shape_map.points
    xs, ys = [math.log2(point.x) for point in points], [point.y for point in points]
    ys = list(map(math.log2, ys)) if shape_map.y_label else ys
    plot = new_figure(300, x_range=_padded(xs), y_range=_padded(ys))
    columns = {
        "x": _side_by_side(xs, ys, [point.rule for point in points]),
        "y": ys,
        "rule": [str(point.rule + 1) for point in points],
        "colour": [SERIES[point.rule % len(SERIES)] for point in points],
        "shape": [show_config(point.shape) for point in points],
        "best": [show_config(point.best) for point in points],
        "loss": [percent(point.loss) for point in points],
    }
    source, numbered = ColumnDataSource(columns), len(points) <= MOST_NUMBERED
    dots = plot.scatter("x", "y", size=20 if numbered else 8, fill_color="colour", line_color="white", source=source)
    if numbered:
        centred = {"text_align": "center", "text_baseline": "middle", "text_font_style": "bold"}
        plot.text("x", "y", "rule", text_color="white", text_font_size="12px", source=source, **centred)
    _doublings(plot.xaxis, plot.xgrid, xs, shape_map.x_label)
    if shape_map.y_label:
        _doublings(plot.yaxis, plot.ygrid, ys, shape_map.y_label)
    else:
        plot.yaxis.update(axis_label=say("chart.rule"), ticker=list(range(1, rules + 1)))
    add_tooltip(
        plot,
        [dots],
        [
            ("column.shape", "shape"),
            ("chart.rule", "rule"),
            ("chart.slower_than_best", "loss"),
            ("column.best", "best"),
        ],
    )
    return plot


def _side_by_side(xs: list[float], ys: list[float], rules: list[int]) -> list[float]:
    """Shapes that differ only in a size that is not drawn share a spot, where their rules would overprint."""
    at_spot: dict[tuple[float, float], list[int]] = defaultdict(list)
    for x, y, rule in sorted(set(zip(xs, ys, rules, strict=True))):
        at_spot[x, y].append(rule)
    step = NUDGE * (max(xs) - min(xs) or 1)
    places = zip(xs, (at_spot[spot] for spot in zip(xs, ys, strict=True)), rules, strict=True)
    return [x + step * (shared.index(rule) - (len(shared) - 1) / 2) for x, shared, rule in places]


def _draw_curve(space: SearchSpace) -> Figure:
    columns = _curve_columns(space.curve)
    top = max(min(max(columns["worst"]), LOSS_SHOWN), space.chosen.worst_loss or 0, 0.01)
    plot = new_figure(260, x_range=_padded(columns["x"]), y_range=Range1d(-0.04 * top, 1.06 * top))
    source = ColumnDataSource(columns)
    plot.line(
        "x",
        "worst",
        color=NEUTRAL,
        line_width=2,
        line_dash="dashed",
        legend_label=say("chart.worst_shape"),
        source=source,
    )
    plot.line("x", "mean", color=GAIN, line_width=2, legend_label=say("chart.mean"), source=source)
    dots = plot.scatter("x", "mean", color=GAIN, size=6, source=source)
    plot.scatter([math.log2(space.chosen.size)], [space.chosen.expected_loss], size=15, fill_color=None, line_color=INK)
    plot.legend.update(border_line_color=None, label_text_font=FONT, label_text_font_size="12px", padding=4, margin=0)
    plot.yaxis.update(axis_label=say("chart.slower_than_best"), formatter=NumeralTickFormatter(format="0.[0]%"))
    _doublings(plot.xaxis, plot.xgrid, columns["x"], say("chart.searched"))
    rows = [("chart.searched", "size"), ("chart.mean", "mean_text"), ("chart.worst_shape", "worst_text")]
    add_tooltip(plot, [dots], rows + [("chart.tuning_time", "cost")] * bool(space.cost_s))
    return plot


def _curve_columns(curve: list[Budget]) -> dict[str, list]:
    return {
        "x": [math.log2(point.size) for point in curve],
        "mean": [point.expected_loss for point in curve],
        "worst": [point.worst_loss for point in curve],
        "size": [number(point.size) for point in curve],
        "mean_text": [percent(point.expected_loss) for point in curve],
        "worst_text": [percent(point.worst_loss) for point in curve],
        "cost": [tuning_time(point.cost_s) for point in curve],
    }


def _padded(positions: Sequence[float]) -> Range1d:
    margin = max(0.07 * (max(positions) - min(positions)), 0.4)
    return Range1d(min(positions) - margin, max(positions) + margin)


def _doublings(axis: Figure, grid: Figure, positions: Sequence[float], label: str) -> None:
    """Positions are base-2 logarithms, as sizes are read in powers of two."""
    low, high = math.floor(min(positions)), math.ceil(max(positions))
    ticks = list(range(low, high + 1, math.ceil((high - low + 1) / MOST_TICKS)))
    grid.ticker = axis.ticker = FixedTicker(ticks=ticks)
    axis.update(major_label_overrides={tick: number(2.0**tick) for tick in ticks}, major_label_policy=NoOverlap())
    axis.axis_label = PlainText(label)


CHARTS: dict[str, Callable[[Guide], Chart | None]] = {"map": map_chart, "budget": budget_chart}

"""With no baseline: what moving each parameter away from the best costs."""

import math

from bokeh.models import ColumnDataSource, NumeralTickFormatter, Range1d

from attribution.records.messages import say, slower
from attribution.records.values import brief
from attribution.retrospective.report import Summary, WorkloadDetail
from attribution.split.parts import Sweep
from attribution.text.figures import percent
from dashboard.charts.base import GAIN, NEUTRAL, Chart, Figure, add_tooltip, new_figure
from dashboard.charts.waterfall import label_rows, rows_height

MOST_ROWS = 10


def costs(detail: WorkloadDetail, summary: Summary) -> Chart | None:
    sweeps = dearest(detail)
    rows = [
        [sweep.param, value, cost, held]
        for sweep in detail.sweeps
        for held, times in (("at the best", sweep.from_best_us), ("retuned", sweep.fastest_us))
        for cost, value in sweep.costs(times)
    ]
    title = say("chart.costs")
    return Chart(title, ["parameter", "moved to", "cost", "others"], rows, lambda: _draw(sweeps)) if sweeps else None


def dearest(detail: WorkloadDetail) -> list[Sweep]:
    movable = [sweep for sweep in detail.sweeps if sweep.moves]
    return sorted(movable, key=lambda sweep: -sweep.moves[0][0])[:MOST_ROWS]


def _draw(sweeps: list[Sweep]) -> Figure:
    moves = [sweep.moves[0] for sweep in sweeps]
    columns = {
        "row": list(range(len(sweeps))),
        "cost": [cost for cost, _ in moves],
        "factor": [f"+{percent(cost)}" for cost, _ in moves],
        "label": [_move_text(sweep) for sweep in sweeps],
        "slower": [str(slower(math.log1p(cost))) for cost, _ in moves],
        "colour": [GAIN if sweep.is_controlled else NEUTRAL for sweep in sweeps],
    }
    right = max(moves[0][0], 0.05) * 1.04
    ranges = {"x_range": Range1d(-right * 0.01, right), "y_range": Range1d(len(sweeps) - 0.64, -0.66)}
    plot, source = new_figure(rows_height(len(sweeps)), **ranges), ColumnDataSource(columns)
    bars = plot.hbar(y="row", right="cost", height=0.36, color="colour", border_radius=2, source=source)
    label_rows(plot, source, -right * 0.01)
    plot.xaxis[0].update(axis_label=say("chart.slower_than_best"), formatter=NumeralTickFormatter(format="0,0.[0]%"))
    plot.xaxis.ticker.desired_num_ticks = 4
    add_tooltip(plot, [bars], [("column.parameter_change", "label"), ("column.measured", "slower")])
    return plot


def _move_text(sweep: Sweep) -> str:
    start, end = sweep.values[sweep.best_at or 0], sweep.moves[0][1]
    move = f"{sweep.param} {brief(start)} → {brief(end)}"
    return move if sweep.is_controlled else say("chart.others_differ", move=move)

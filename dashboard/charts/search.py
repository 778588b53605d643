"""The best so far, against the trials and against the time spent tuning."""

from bokeh.models import ColumnDataSource, NumeralTickFormatter, Range1d

from attribution.experiments.search import Search
from attribution.records.clock import Clock
from attribution.records.messages import say
from attribution.retrospective.report import Summary, WorkloadDetail
from attribution.text.figures import number, tuning_time
from dashboard.charts.base import GAIN, INK, Chart, Figure, add_tooltip, new_figure
from dashboard.charts.order import add_legend, plain_log_ticks

HEIGHT = 240
UNITS = [(7200, 3600, "h"), (120, 60, "min"), (0, 1, "s")]  # from how many seconds, and how many each holds


def best_by_trial(detail: WorkloadDetail, summary: Summary) -> Chart | None:
    if (search := detail.search) is None:
        return None
    xs = [*(one.trial for one in search.improvements), search.trials]
    return _chart(say("search.by_trial"), search, Clock(summary), xs, say("search.trial"))


def best_by_time(detail: WorkloadDetail, summary: Summary) -> Chart | None:
    if (search := detail.search) is None or not search.total_s:
        return None
    _, scale, unit = next(one for one in UNITS if search.total_s >= one[0])
    xs = [(spent or 0) / scale for spent in (*(one.spent_s for one in search.improvements), search.total_s)]
    return _chart(say("search.by_time"), search, Clock(summary), xs, say("search.axis_spent", unit=unit))


def _chart(title: str, search: Search, clock: Clock, xs: list[int] | list[float], label: str) -> Chart:
    """`xs` ends with the end of the search."""
    rows = [[one.trial, one.spent_s, clock.value(one.time_us)] for one in search.improvements]
    columns = ["trial", "tuning time (s)", f"best so far ({clock.unit})"]
    return Chart(title, columns, rows, lambda: _draw(search, clock, xs, label))


def _draw(search: Search, clock: Clock, xs: list[int] | list[float], label: str) -> Figure:
    steps = search.improvements
    ys = [clock.value(one.time_us) for one in steps]
    margin = max((max(ys) / min(ys)) ** 0.1, 1.02)
    low, high = min(ys) / margin, max(ys) * margin
    across = Range1d(-0.03 * xs[-1], 1.03 * xs[-1])
    plot = new_figure(HEIGHT, y_axis_type="log", y_range=Range1d(low, high), x_range=across)
    line = plot.step(xs, [*ys, ys[-1]], mode="after", color=GAIN, line_width=2)
    texts = {
        "trial": [number(one.trial) for one in steps],
        "time": [clock(one.time_us) for one in steps],
        "spent": [tuning_time(one.spent_s) for one in steps],
    }
    dots = plot.scatter("x", "y", size=6, color=GAIN, source=ColumnDataSource({"x": xs[:-1], "y": ys, **texts}))
    close = [one.trial for one in steps].index(search.within_5_percent_at)
    ring = plot.scatter([xs[close]], [ys[close]], size=15, fill_color=None, line_color=INK)
    rows = [("search.trial", "trial"), ("search.best_so_far", "time")]
    add_tooltip(plot, [dots], rows + [("search.spent", "spent")] * bool(search.total_s))
    add_legend(plot, [(say("search.best_so_far"), line), (say("search.close"), ring)])
    plain_log_ticks(plot.yaxis, plot.ygrid, low, high)
    plot.yaxis[0].axis_label = say("search.axis_best", unit=clock.unit) if clock.unit else say("search.best_so_far")
    plot.xaxis[0].update(axis_label=label, formatter=NumeralTickFormatter(format="0,0.[000]"))
    plot.xaxis[0].ticker.update(desired_num_ticks=4, min_interval=int(isinstance(xs[-1], int)))
    return plot

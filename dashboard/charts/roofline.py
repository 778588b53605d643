"""Rooflines: a roof per memory level and precision, with kernels as points."""

import math
from collections.abc import Iterator, Sequence

from bokeh.models import Arrow, ColumnDataSource, FixedTicker, Legend, NormalHead, Range1d

from attribution.figures import UNKNOWN, number, percent
from attribution.hardware.display import short_name, show_rate
from attribution.results import Summary, WorkloadDetail
from dashboard.charts.base import FONT, INK, MUTED, NEUTRAL, SERIES, Chart, Figure, add_tooltip, new_figure
from hwmodel.roofline import Level, Point, Roofs

HEIGHT = 400
MOST_LABELLED = 6
APART = 1.8  # compute roofs closer than this share a label's height, so only one is drawn
MARKERS = ["circle", "square", "triangle", "diamond"]
COLUMNS = ["kind", "name", "level", "flop_per_byte", "gflops", "gb_per_s", "attainable_gflops", "basis"]


def roofline(detail: WorkloadDetail, summary: Summary) -> Chart | None:
    """One point with no roof to set it against is not worth a chart."""
    points, roofs = [point for point in detail.why.points if point.placed], detail.why.roofs or Roofs()
    worth_drawing = len(points) > 1 or (points and (roofs.gflops or roofs.gb_per_s))
    return roofline_chart(points, roofs, arrow=True) if worth_drawing else None


def roofline_chart(points: Sequence[Point], roofs: Roofs, *, arrow: bool = False) -> Chart | None:
    """With `arrow`, the points are steps: the first is hollow, and an arrow leads from it to the last."""
    placed = [point for point in points if point.placed]
    if not (placed or (roofs.gflops and roofs.gb_per_s)):
        return None
    known = roofs.gflops or roofs.gb_per_s
    title = f"Roofline ({roofs.source})" if known else "Intensity and speed; no roofs are known"
    return Chart(title, COLUMNS, list(_rows(placed, roofs)), lambda: _draw(placed, roofs, arrow and len(placed) > 1))


def _levels(point: Point, roofs: Roofs) -> list[Level]:
    main = "DRAM" if "DRAM" in roofs.gb_per_s else roofs.main_memory or "DRAM"
    return [Level(main, point.intensity or 0, point.gflops or 0), *point.caches]


def _rows(points: list[Point], roofs: Roofs) -> Iterator[list[object]]:
    for point in points:
        for at, level in enumerate(_levels(point, roofs)):
            attainable = None if at else point.attainable_gflops
            yield ["point", point.label, level.name, level.intensity, level.gflops, None, attainable, point.basis]
    yield from (["roof", name, None, None, peak, None, None, None] for name, peak in roofs.gflops.items())
    yield from (["roof", name, name, None, None, peak, None, None] for name, peak in roofs.gb_per_s.items())


def _draw(points: list[Point], roofs: Roofs, arrow: bool) -> Figure:
    peaks, levels = _shown_peaks(roofs), [level for point in points for level in _levels(point, roofs)]
    ridges = [peak / bandwidth for peak in peaks.values() for bandwidth in roofs.gb_per_s.values()]
    across, up = [*(level.intensity for level in levels), *ridges], [*(lv.gflops for lv in levels), *peaks.values()]
    left, right, bottom, top = min(across) / 4, max(across) * 10, min(up) / 4, max(up) * 2.5
    plot = new_figure(
        HEIGHT, x_axis_type="log", y_axis_type="log", x_range=Range1d(left, right), y_range=Range1d(bottom, top)
    )
    _compute_roofs(plot, peaks, roofs, left, right)
    names = list(dict.fromkeys([*sorted(roofs.gb_per_s, key=roofs.gb_per_s.__getitem__), *(lv.name for lv in levels)]))
    items = [
        _memory_level(plot, at, name, points, roofs, max(peaks.values(), default=top), arrow)
        for at, name in enumerate(names)
    ]
    _label_points(plot, points, arrow)
    legend = Legend(
        items=items, orientation="horizontal", location="left", border_line_color=None, background_fill_alpha=0,
        label_text_font=FONT, label_text_font_size="12px", label_text_color=MUTED, padding=0, margin=2, spacing=8,
        ncols=2 if len(items) > 2 else "auto",
    )  # fmt: skip
    plot.add_layout(legend, "below")
    _axes(plot, left, right, bottom, top)
    return plot


def _shown_peaks(roofs: Roofs) -> dict[str, float]:
    shown: dict[str, float] = {}
    for name in sorted(roofs.gflops, key=lambda name: (name != roofs.in_use, name != "FP16", -roofs.gflops[name])):
        if all(abs(math.log(roofs.gflops[name] / other)) >= math.log(APART) for other in shown.values()):
            shown[name] = roofs.gflops[name]
    return shown


def _compute_roofs(plot: Figure, peaks: dict[str, float], roofs: Roofs, left: float, right: float) -> None:
    fastest = max(roofs.gb_per_s.values(), default=None)
    for name, peak in peaks.items():
        main = roofs.in_use in (None, name)
        style = {"color": INK, "line_width": 2} if main else {"color": NEUTRAL, "line_dash": "dotted"}
        plot.line([peak / fastest if fastest else left, right], [peak, peak], **style)
        plot.text(
            x=[right], y=[peak], text=[f"{short_name(name)} {show_rate(peak)}"], text_align="right", x_offset=-4,
            y_offset=-2, text_font={"value": FONT}, text_font_size="11px", text_color=INK if main else MUTED,
        )  # fmt: skip


def _memory_level(
    plot: Figure, at: int, name: str, points: list[Point], roofs: Roofs, peak: float, arrow: bool
) -> tuple[str, list[object]]:
    """Draws a level's roof and points, and returns its entry in the legend."""
    colour, bandwidth, drawn = SERIES[at % len(SERIES)], roofs.gb_per_s.get(name), []
    if bandwidth:
        left = plot.x_range.start
        drawn.append(plot.line([left, peak / bandwidth], [left * bandwidth, peak], color=colour, line_width=2))
    own = [(point, level) for point in points for level in _levels(point, roofs) if level.name == name]
    if own:
        source = _source(own, colour, points[0] if arrow else None, main=at == 0)
        marker, size = MARKERS[at % len(MARKERS)], 9 if at else 12
        if arrow and len(own) > 1:
            _arrow(plot, own[0][1], own[-1][1], colour, faint=at > 0)
        drawn.append(
            plot.scatter(
                "x", "y", source=source, marker=marker, size=size, line_color=colour, fill_color="fill", line_width=2
            )
        )
        rows = [("Kernel", "label"), ("Level", "level"), ("Speed", "speed"), ("FLOP/byte", "intensity")]
        add_tooltip(plot, drawn[-1:], [*rows, ("Of its roof", "share"), ("Basis", "basis")])
    return short_name(name) + (f" {show_rate(bandwidth, 'GB/s')}" if bandwidth else ""), drawn


def _source(own: list[tuple[Point, Level]], colour: str, hollow: Point | None, main: bool) -> ColumnDataSource:
    rows = [
        {
            "x": level.intensity,
            "y": level.gflops,
            "fill": "white" if point is hollow else colour,
            "label": short_name(point.label),
            "level": level.name,
            "speed": show_rate(level.gflops),
            "intensity": number(level.intensity),
            "share": percent(point.share_of_roof) if main else UNKNOWN,
            "basis": point.basis,
        }
        for point, level in own
    ]
    return ColumnDataSource({name: [row[name] for row in rows] for name in rows[0]})


def _arrow(plot: Figure, start: Level, end: Level, colour: str, faint: bool) -> None:
    """It stops short of the marker, which would hide its head."""
    x, y = (old * (new / old) ** 0.88 for old, new in ((start.intensity, end.intensity), (start.gflops, end.gflops)))
    alpha = 0.45 if faint else 1
    head = NormalHead(size=6 if faint else 8, fill_color=colour, line_color=None, fill_alpha=alpha)
    ends = {"x_start": start.intensity, "y_start": start.gflops, "x_end": x, "y_end": y}
    plot.add_layout(Arrow(end=head, line_color=colour, line_width=1.5, line_alpha=alpha, level="underlay", **ends))


def _label_points(plot: Figure, points: list[Point], arrow: bool) -> None:
    for at, point in enumerate(points[:MOST_LABELLED]):
        plot.text(
            x=[point.intensity], y=[point.gflops], text=[short_name(point.label)[:24]], x_offset=10,
            y_offset=8 if arrow and at == 0 else 2, text_baseline="middle", text_font={"value": FONT},
            text_font_size="12px", text_font_style="bold", text_color=INK,
        )  # fmt: skip


def _axes(plot: Figure, left: float, right: float, bottom: float, top: float) -> None:
    scale, unit = (1000, "TFLOP/s") if bottom >= 100 else (1, "GFLOP/s")
    for axis, grid, low, high, by in (
        (plot.xaxis, plot.xgrid, left, right, 1),
        (plot.yaxis, plot.ygrid, bottom, top, scale),
    ):
        steps = (1, 3) if high / low < 300 else (1,)
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        ticks = [step * 10.0**power for power in powers for step in steps]
        axis.update(ticker=FixedTicker(ticks=ticks), major_label_overrides={tick: number(tick / by) for tick in ticks})
        grid.ticker = axis[0].ticker
    plot.xaxis.axis_label, plot.yaxis.axis_label = "Arithmetic intensity (FLOP per byte)", unit

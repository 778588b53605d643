"""Rooflines: a roof per memory level and precision, with kernels as points."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from bokeh.models import Arrow, ColumnDataSource, FixedTicker, Legend, NormalHead, Range1d

from attribution.records.messages import Message, peak_label, say
from attribution.records.roofline import Level, Point, Roofs
from attribution.records.values import Value
from attribution.retrospective.report import Summary, WorkloadDetail
from attribution.text.figures import UNKNOWN, number, percent, rate
from attribution.text.strings import clipped
from dashboard.charts.base import FONT, INK, MUTED, NEUTRAL, SERIES, Chart, Figure, add_tooltip, new_figure

HEIGHT = 400
MOST_LABELLED, MOST_GROUPS, LONGEST_LABEL = 6, 5, 22
APART = 1.8  # compute roofs closer than this would overprint their labels, so only one is drawn
MARKERS = ["circle", "square", "triangle", "diamond"]
COLUMNS = ["kind", "name", "level", "flop_per_byte", "gflops", "gb_per_s", "attainable_gflops", "basis"]
TOOLTIP = [
    ("chart.kernel", "label"),
    ("chart.speed", "speed"),
    ("chart.intensity", "intensity"),
    ("chart.of_roofline", "share"),
]

Entry = tuple[str, list[Any]]  # of the legend
Mark = tuple[Point, Level]


def roofline(detail: WorkloadDetail, summary: Summary) -> Chart | None:
    """With no roof to set them against, only a measured move is worth a chart."""
    points, roofs = [point for point in detail.why.points if point.placed], detail.why.roofs or Roofs()
    worth_drawing = sum(point.basis == "measured" for point in points) > 1 or (
        points and (roofs.gflops or roofs.gb_per_s)
    )
    return roofline_chart(points, roofs, arrow=True) if worth_drawing else None


def roofline_chart(
    points: Sequence[Point], roofs: Roofs, *, arrow: bool = False, groups: Sequence[str] = ()
) -> Chart | None:
    """With `arrow`, the first point is hollow and leads to the last. `groups`, one per point, colour many points."""
    placed = [point for point in points if point.placed]
    if not (placed or (roofs.gflops and roofs.gb_per_s)):
        return None
    kept = [group for point, group in zip(points, groups, strict=False) if point.placed]
    drawing = _Drawing(placed, roofs, arrow and len(placed) > 1, kept)
    has_peaks = roofs.gflops or roofs.gb_per_s
    title = say("chart.roofline", source=roofs.source) if has_peaks else say("chart.no_peaks")
    return Chart(title, COLUMNS, list(drawing.rows()), drawing.draw)


@dataclass(frozen=True)
class _Drawing:
    points: list[Point]
    roofs: Roofs
    arrow: bool
    groups: list[str]

    def rows(self) -> Iterator[list[Value]]:
        for point in self.points:
            for at, level in enumerate(self._levels(point)):
                attainable = None if at else point.attainable_gflops
                yield [
                    "point",
                    str(point.label),
                    level.name,
                    level.intensity,
                    level.gflops,
                    None,
                    attainable,
                    point.basis,
                ]
        for name, peak in self.roofs.gflops.items():
            yield ["roof", name, None, None, peak, None, None, None]
        for name, peak in self.roofs.gb_per_s.items():
            yield ["roof", name, name, None, None, peak, None, None]

    def draw(self) -> Figure:
        peaks = _shown_peaks(self.roofs)
        marks = [(point, level) for point in self.points for level in self._levels(point)[: 1 if self.groups else None]]
        plot = self._frame(peaks, [level for _, level in marks])
        self._compute_roofs(plot, peaks)
        bandwidths = self.roofs.gb_per_s
        names = dict.fromkeys([*sorted(bandwidths, key=bandwidths.__getitem__), *(level.name for _, level in marks)])
        top = max(peaks.values(), default=plot.y_range.end)
        entries = [self._memory_level(plot, at, name, top, marks) for at, name in enumerate(names)]
        entries += self._grouped(plot, marks) if self.groups else []
        named = [] if self.groups else self.points[:MOST_LABELLED]
        place = {"x_offset": 10, "y_offset": 2, "text_baseline": "middle", "text_font_style": "bold"}
        _texts(plot, [(point.intensity, point.gflops, _cut(str(point.label)), INK) for point in named], **place)
        _legend(plot, [entry for entry in entries if entry[1]])
        return plot

    def _levels(self, point: Point) -> list[Level]:
        main = "DRAM" if "DRAM" in self.roofs.gb_per_s else self.roofs.main_memory or "DRAM"
        return [Level(main, point.intensity or 0, point.gflops or 0), *point.caches]

    def _frame(self, peaks: dict[str, float], levels: list[Level]) -> Figure:
        """Wide enough for every point and ridge, with room on the right for the roofs' names."""
        main = [peak for name, peak in peaks.items() if self.roofs.in_use in (None, name)]
        ridges = [peak / bandwidth for peak in main for bandwidth in self.roofs.gb_per_s.values()]
        across = [*(level.intensity for level in levels), *ridges]
        up = [*(level.gflops for level in levels), *peaks.values()]
        ranges = {"x_range": Range1d(min(across) / 4, max(across) * 16), "y_range": Range1d(min(up) / 4, max(up) * 2.5)}
        plot = new_figure(HEIGHT, x_axis_type="log", y_axis_type="log", **ranges)
        scale, unit = (1000, "TFLOP/s") if plot.y_range.start >= 100 else (1, "GFLOP/s")
        _ticks(plot.xaxis[0], plot.xgrid[0], plot.x_range, 1, say("chart.intensity_axis"))
        _ticks(plot.yaxis[0], plot.ygrid[0], plot.y_range, scale, unit)
        return plot

    def _compute_roofs(self, plot: Figure, peaks: dict[str, float]) -> None:
        fastest, right = max(self.roofs.gb_per_s.values(), default=None), plot.x_range.end
        # One renderer for them all, since each takes Bokeh several milliseconds.
        is_main, heights = [self.roofs.in_use in (None, name) for name in peaks], list(peaks.values())
        plot.multi_line(
            [[peak / fastest if fastest else plot.x_range.start, right] for peak in heights],
            [[peak, peak] for peak in heights],
            line_color=[INK if main else NEUTRAL for main in is_main],
            line_width=[2 if main else 1 for main in is_main],
            line_dash=["solid" if main else "dotted" for main in is_main],
        )
        labels = [
            (right, peak, _cut(str(peak_label(name))) + f" {rate(peak)}" * main, INK if main else MUTED)
            for (name, peak), main in zip(peaks.items(), is_main, strict=True)
        ]
        place = {"text_align": "right", "x_offset": -4, "y_offset": -2, "level": "annotation"}
        _texts(plot, labels, background_fill_color="white", **place)

    def _memory_level(self, plot: Figure, at: int, name: str, top: float, marks: list[Mark]) -> Entry:
        """A level's roof and, unless they are coloured by group, its points."""
        colour = (NEUTRAL if at else INK) if self.groups else SERIES[at % len(SERIES)]
        bandwidth, left, drawn = self.roofs.gb_per_s.get(name), plot.x_range.start, []
        if bandwidth:
            drawn.append(plot.line([left, top / bandwidth], [left * bandwidth, top], color=colour, line_width=2))
        own = [] if self.groups else [mark for mark in marks if mark[1].name == name]
        if self.arrow and len(own) > 1:
            _arrow(plot, own[0][1], own[-1][1], colour, faint=at > 0)
        if own:
            fills = ["white" if self.arrow and point is self.points[0] else colour for point, _ in own]
            style = {"marker": MARKERS[at % len(MARKERS)], "size": 9 if at else 12, "line_width": 2}
            drawn.append(_scatter(plot, own, fills, line_color=colour, **style))
        if not bandwidth:
            return say("chart.peak_unknown", level=_cut(name)), drawn
        return f"{_cut(name)} {rate(bandwidth, 'GB/s')}", drawn

    def _grouped(self, plot: Figure, marks: list[Mark]) -> list[Entry]:
        named = list(dict.fromkeys(self.groups))[:MOST_GROUPS]
        entries = []
        for at, (name, colour) in enumerate([*zip(named, SERIES, strict=False), (say("chart.other"), NEUTRAL)]):
            belongs = [group == name if at < len(named) else group not in named for group in self.groups]
            if own := [mark for mark, taken in zip(marks, belongs, strict=True) if taken]:
                style = {"marker": MARKERS[at % len(MARKERS)], "size": 9, "fill_alpha": 0.7, "line_color": colour}
                entries.append((_cut(name), [_scatter(plot, own, [colour] * len(own), **style)]))
        return entries


def _shown_peaks(roofs: Roofs) -> dict[str, float]:
    shown: dict[str, float] = {}
    for name in sorted(roofs.gflops, key=lambda name: (name != roofs.in_use, name != "FP16", -roofs.gflops[name])):
        if all(abs(math.log(roofs.gflops[name] / other)) >= math.log(APART) for other in shown.values()):
            shown[name] = roofs.gflops[name]
    return shown


def _scatter(plot: Figure, marks: list[Mark], fills: list[str], **style: Any) -> Any:
    columns = {
        "x": [level.intensity for _, level in marks],
        "y": [level.gflops for _, level in marks],
        "fill": fills,
        "label": [
            say("outline.with_basis", text=clipped(str(point.label)), basis=Message(f"basis.{point.basis}"))
            for point, _ in marks
        ],
        "speed": [rate(level.gflops) for _, level in marks],
        "intensity": [f"{number(level.intensity)} ({level.name})" for _, level in marks],
        "share": [UNKNOWN if level in point.caches else percent(point.share_of_roof) for point, level in marks],
    }
    drawn = plot.scatter("x", "y", source=ColumnDataSource(columns), fill_color="fill", **style)
    add_tooltip(plot, [drawn], TOOLTIP)
    return drawn


def _arrow(plot: Figure, start: Level, end: Level, colour: str, faint: bool) -> None:
    """It stops short of the marker, which would hide its head."""
    x, y = (old * (new / old) ** 0.88 for old, new in ((start.intensity, end.intensity), (start.gflops, end.gflops)))
    alpha = 0.45 if faint else 1
    head = NormalHead(size=6 if faint else 8, fill_color=colour, line_color=None, fill_alpha=alpha)
    ends = {"x_start": start.intensity, "y_start": start.gflops, "x_end": x, "y_end": y}
    plot.add_layout(Arrow(end=head, line_color=colour, line_width=1.5, line_alpha=alpha, level="underlay", **ends))


def _texts(plot: Figure, labels: Sequence[tuple[float | None, float | None, str, str]], **place: Any) -> None:
    """Each has its place, its words and its colour."""
    if labels:
        x, y, text, colour = map(list, zip(*labels, strict=True))
        plot.text(x=x, y=y, text=text, text_font={"value": FONT}, text_font_size="11px", text_color=colour, **place)


def _legend(plot: Figure, entries: list[Entry]) -> None:
    font = {"label_text_font": FONT, "label_text_font_size": "12px", "label_text_color": MUTED}
    frame = {"border_line_color": None, "background_fill_alpha": 0, "padding": 0, "margin": 2, "spacing": 8}
    plot.add_layout(Legend(items=entries, orientation="horizontal", location="left", ncols=2, **font, **frame), "below")


def _ticks(axis: Any, grid: Any, span: Range1d, scale: float, label: str) -> None:
    steps = (1, 3) if span.end / span.start < 300 else (1,)
    powers = range(math.floor(math.log10(span.start)), math.ceil(math.log10(span.end)) + 1)
    labels = {tick: number(tick / scale) for power in powers for tick in (step * 10.0**power for step in steps)}
    axis.update(ticker=FixedTicker(ticks=list(labels)), major_label_overrides=labels, axis_label=label)
    grid.ticker = axis.ticker


def _cut(label: str) -> str:
    return clipped(label, LONGEST_LABEL)

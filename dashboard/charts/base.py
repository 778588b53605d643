"""What every chart shares: its colours, its look, and its numbers as CSV."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from bokeh import __version__ as BOKEH_VERSION
from bokeh.core.serialization import Serializer
from bokeh.models import HoverTool
from bokeh.plotting import figure
from msgspec import json

from attribution.records.csv_text import to_csv
from attribution.records.messages import say
from attribution.records.values import Value

# Blue against orange, and Okabe and Ito's set, stay apart under the common kinds of colour blindness.
GAIN = "#2857c8"
LOSS = "#d55e00"
NEUTRAL = "#8a93a3"
INK = "#1a2130"
MUTED = "#566072"
LINE = "#e3e7ee"
SERIES = [GAIN, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", LOSS, "#7a7300", INK]
FONT = "Inter, system-ui, PingFang SC, Microsoft YaHei, Noto Sans CJK SC, Source Han Sans SC, sans-serif"

Figure = Any


@dataclass(frozen=True)
class Chart:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Value]]
    draw: Callable[[], Figure]

    def csv(self) -> str:
        return to_csv(self.columns, self.rows)

    def json(self) -> str:
        """For BokehJS. Safe inside a script element too."""
        return json.encode(_item(self.draw())).decode().replace("<", "\\u003c")


def _item(plot: Figure) -> dict[str, Any]:
    """What bokeh.embed.json_item gives, without its three walks over every model to build a document."""
    for renderer in plot.renderers:
        renderer.update(nonselection_glyph=None, muted_glyph=None)  # no chart selects or mutes, and each costs time
    root = Serializer(deferred=False).encode(plot)
    return {"root_id": plot.id, "doc": {"version": BOKEH_VERSION, "title": "", "roots": [root]}}


def new_figure(height: int = 300, **options: Any) -> Figure:
    plot = figure(height=height, sizing_mode="stretch_width", tools="", toolbar_location=None, **options)
    plot.update(outline_line_color=None, background_fill_color=None, border_fill_color="white")
    plot.grid.grid_line_color = LINE
    for axis in plot.axis:
        axis.update(
            axis_line_color=LINE,
            major_tick_line_color=None,
            minor_tick_line_color=None,
            major_label_text_font=FONT,
            major_label_text_font_size="12px",
            major_label_text_color=MUTED,
            axis_label_text_font=FONT,
            axis_label_text_font_size="12px",
            axis_label_text_font_style="normal",
            axis_label_text_color=MUTED,
        )
    return plot


def add_tooltip(plot: Figure, renderers: Sequence[Any], rows: Sequence[tuple[str, str]]) -> None:
    """Rows are (a label's code, column). Labels render as HTML, so none is the user's text; columns are escaped."""
    plot.add_tools(HoverTool(renderers=list(renderers), tooltips=[(say(code), f"@{{{name}}}") for code, name in rows]))

"""A retrospective as one HTML file that works offline."""

from collections.abc import Callable
from typing import Any

from attribution.retrospective.report import WorkloadDetail
from dashboard.reports.charts import Inliner, draw_afresh
from dashboard.reports.context import workload_context
from dashboard.reports.export import Excerpt
from dashboard.reports.heatmap import heatmap
from dashboard.reports.offline import render_offline, render_part
from dashboard.reports.tables import short_label

# Charts are nearly all of an export's time, and a table beside each holds its figures.
MOST_WITH_CHARTS = 8


def as_html(
    excerpt: Excerpt, inliner: Inliner = draw_afresh, progress: Callable[[float], None] = lambda share: None
) -> str:
    summary, details = excerpt.summary, excerpt.in_full
    shapes = []
    for place, detail in enumerate(details):
        shapes.append(_shape(excerpt, detail, place, inliner))
        progress(min((place + 1) / min(len(details), MOST_WITH_CHARTS), 1) * 0.9)
    context = {"excerpt": excerpt, "summary": summary, "shapes": shapes, "heatmap": heatmap(summary, excerpt.listed)}
    return render_offline("reports/export.html", context | {"anchored": {detail.key for detail in details}})


def _shape(excerpt: Excerpt, detail: WorkloadDetail, place: int, inliner: Inliner) -> dict[str, Any]:
    summary, timeline = excerpt.summary, None if place else excerpt.timeline
    context = workload_context(summary, detail, inliner, timeline) | {"is_later_shape": place > 0}
    if place >= MOST_WITH_CHARTS:
        context["charts"] = None
    html = render_part("reports/_workload.html", context)
    return {"key": detail.key, "label": short_label(summary, detail), "speedup": detail.speedup, "html": html}

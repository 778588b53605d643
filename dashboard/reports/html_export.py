"""A retrospective as one HTML file that works offline."""

from typing import Any

from attribution.results import Summary, WorkloadDetail
from dashboard.reports.context import workload_context
from dashboard.reports.export import Excerpt
from dashboard.reports.heatmap import heatmap
from dashboard.reports.offline import render_offline, render_part
from dashboard.reports.tables import short_label

MOST_WITH_SWEEPS = 8  # each shape's sweeps are a dozen charts; past this, only the first shape's are drawn


def as_html(excerpt: Excerpt) -> str:
    summary, details = excerpt.summary, excerpt.in_full
    shapes = [_shape(summary, one, one is excerpt.first or len(details) <= MOST_WITH_SWEEPS) for one in details]
    context = {"excerpt": excerpt, "summary": summary, "shapes": shapes, "heatmap": heatmap(summary, excerpt.listed)}
    return render_offline("reports/export.html", context | {"anchored": {detail.key for detail in details}})


def _shape(summary: Summary, detail: WorkloadDetail, with_sweeps: bool) -> dict[str, Any]:
    context = workload_context(summary, detail) | {"no_sweep_charts": not with_sweeps}
    html = render_part("reports/_workload.html", context)
    return {"key": detail.key, "label": short_label(summary, detail), "speedup": detail.speedup, "html": html}

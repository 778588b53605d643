"""The workload that an address names. A link, a draft or a file's answers may hold a key from another report."""

from django.db.models import QuerySet

from dashboard.catalog.models import Shape
from dashboard.runs.models import Report, WorkloadResult


def shape_at(report: Report, key: str) -> Shape | None:
    """Reports keep the keys that they were stored with, and 0.1.0 made other keys than today's."""
    stored = WorkloadResult.objects.filter(report__team=report.team_id, key=key).values("shape")[:1]
    shapes = Shape.objects.filter(team=report.team_id)
    return shapes.filter(key=key).first() or shapes.filter(id__in=stored).first()


def results_at(report: Report, key: str) -> QuerySet[WorkloadResult]:
    """That workload, or else those of its sizes: stating a run's device or dtype changes its keys."""
    if (exact := report.workloads.filter(key=key)).exists() or (shape := shape_at(report, key)) is None:
        return exact
    same = report.workloads.filter(shape__key=shape.key)
    return same if same.exists() else report.workloads.filter(shape__sizes_key=shape.sizes_key)

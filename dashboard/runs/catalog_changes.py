"""Runs follow their team's operators and devices. Every change to those goes between these two calls."""

from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from dashboard.catalog.lookup import Catalog, lock_catalog
from dashboard.catalog.models import Shape
from dashboard.runs.intake import reanalyse_many
from dashboard.runs.models import Run, WorkloadResult
from dashboard.runs.signals import evidence_changed


def begin_change(team_id: UUID) -> Catalog:
    """In a transaction."""
    lock_catalog(team_id)
    return Catalog.of(team_id)


def follow_change(before: Catalog) -> int:
    """Returns how many runs are being analysed again."""
    team_id, now = before.team_id, Catalog.of(before.team_id)
    runs = list(outdated(Run.objects.filter(team=team_id), before, now))
    reanalyse_many(runs)
    pairs = Shape.objects.filter(team=team_id).values_list("operator", "device").distinct()
    moved = {operator for operator, device in pairs if before.device_changed(now, device)}
    slugs = now.other_slugs(before.other_slugs(moved | before.changed_operators(now)))
    evidence_changed.send(Catalog, team_id=team_id, slugs=slugs, run_id=None)
    return len(runs)


def outdated(runs: QuerySet[Run], before: Catalog, now: Catalog) -> QuerySet[Run]:
    """Those whose current report rests on something that differs between the two."""
    lists = runs.exclude(devices="").values_list("devices", flat=True).distinct()
    moved = [names for names in lists if any(before.device_changed(now, name) for name in names.splitlines())]
    results = WorkloadResult.objects.filter(report=OuterRef("current_report"))
    return runs.filter(Q(devices__in=moved) | Exists(results.filter(shape__operator__in=before.changed_operators(now))))

"""A team's operators and devices, found by the names that files use."""

from collections.abc import Iterable
from uuid import UUID

import msgspec

from dashboard.catalog.models import Device, Operator
from dashboard.teams.models import Team
from hwmodel import devices


def slug_of(name: str) -> str:
    return "-".join(name.casefold().split())[:200]


def lock_catalog(team_id: UUID) -> None:
    """Until the transaction ends. Two runs that share shapes would otherwise deadlock on PostgreSQL."""
    Team.objects.select_for_update(no_key=True).get(id=team_id)


def known_operators(team_id: UUID, names: Iterable[str]) -> dict[str, Operator]:
    operators = list(Operator.objects.filter(team=team_id))
    by_slug = {operator.slug: operator for operator in operators}
    by_slug |= {alias: operator for operator in operators for alias in operator.aliases}
    return {name: by_slug[slug_of(name)] for name in names if slug_of(name) in by_slug}


def ensure_operators(team_id: UUID, kinds: dict[str, str]) -> dict[str, Operator]:
    """`kinds` gives each name's hardware-model kind, for the operators that have to be made."""
    known = known_operators(team_id, kinds)
    new = [
        Operator(team_id=team_id, slug=slug_of(name), name=name, kind=kind)
        for name, kind in kinds.items()
        if name not in known
    ]
    Operator.objects.bulk_create(new, ignore_conflicts=True)
    return known_operators(team_id, kinds) if new else known


def team_devices(team_id: UUID) -> list[devices.Device]:
    stored = Device.objects.filter(team=team_id).order_by("name").values_list("figures", flat=True)
    return [msgspec.json.decode(figures, type=devices.Device) for figures in stored]


def device_names(team_id: UUID) -> list[str]:
    """The team's own first."""
    return list(dict.fromkeys(device.name for device in (*team_devices(team_id), *devices.catalogue())))

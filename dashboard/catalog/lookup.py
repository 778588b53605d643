"""A team's operators and devices, found by the names that files use."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

import msgspec
from django.db.models import Q

from dashboard.catalog.models import Device, Operator
from dashboard.teams.models import Team
from hwmodel import devices

EDITED = ~Q(aliases=[], baseline__isnull=True, hardware={})


def slug_of(name: str) -> str:
    return "-".join(name.casefold().split())[:200]


@dataclass(frozen=True)
class Catalog:
    """What a team's names meant at one moment."""

    team_id: UUID
    devices: list[devices.Device]
    edited: dict[str, Operator]  # those with aliases or settings, by each of their slugs: a name says all of the rest

    @classmethod
    def of(cls, team_id: UUID) -> "Catalog":
        return cls(team_id, team_devices(team_id), _by_slug(team_id, EDITED))

    @cached_property
    def operators(self) -> dict[str, Operator]:
        """All of them, by each of their slugs. A team may have thousands, so a job does without."""
        return _by_slug(self.team_id, Q())

    def slug(self, name: str) -> str:
        """Of the operator that the name is filed under."""
        known = self.edited.get(slug_of(name))
        return known.slug if known else slug_of(name)

    def other_slugs(self, slugs: Iterable[str]) -> set[str]:
        """These, and every other name of their operators."""
        return {each for slug in slugs for each in (self.edited[slug].slugs if slug in self.edited else [slug])}

    def device_label(self, name: str | None) -> str:
        return device_label(name, self.devices)

    def changed_operators(self, later: "Catalog") -> set[str]:
        """The slugs whose runs would now be analysed or filed differently."""
        return {slug for slug in self.edited | later.edited if self._settings(slug) != later._settings(slug)}

    def device_changed(self, later: "Catalog", name: str) -> bool:
        """A run keeps its device's label, for which its files may have had any of the other names."""
        known = devices.find_device(name, self.devices)
        return any(
            devices.find_device(each, later.devices) != known
            for each in (name, *(known.aliases if known else ()))
            if devices.find_device(each, self.devices) == known
        )

    def _settings(self, slug: str) -> tuple[object, ...]:
        known = self.edited.get(slug)
        return (known.slug, known.baseline, known.hardware) if known else (slug, None, {})


def device_label(name: str | None, own_devices: list[devices.Device]) -> str:
    """One name for a device, however each tool spells it."""
    device = devices.find_device(name, own_devices)
    return device.name if device else (name or "")


def lock_catalog(team_id: UUID) -> None:
    """Until the transaction ends. Take it before any run's lock, or two changes may deadlock on PostgreSQL."""
    Team.objects.select_for_update(no_key=True).get(id=team_id)


def known_operators(team_id: UUID, names: Iterable[str]) -> dict[str, Operator]:
    slugs = {name: slug_of(name) for name in names}
    by_slug = _by_slug(team_id, Q(slug__in=set(slugs.values())) | ~Q(aliases=[]))
    return {name: by_slug[slug] for name, slug in slugs.items() if slug in by_slug}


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


def _by_slug(team_id: UUID, which: Q) -> dict[str, Operator]:
    operators = list(Operator.objects.filter(which, team=team_id))
    by_slug = {operator.slug: operator for operator in operators}
    return by_slug | {alias: operator for operator in operators for alias in operator.aliases}

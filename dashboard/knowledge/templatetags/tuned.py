"""The team's best known configurations for the operators of a profiled step. Looked up when shown, so never stale."""

from typing import NamedTuple
from uuid import UUID

from django import template

from attribution.journey.hotspots import step_after
from attribution.journey.report import Hotspot, ProfiledShape, StepProfile
from attribution.records.messages import Message, paragraph
from attribution.timing.noise import TIE
from dashboard.catalog.lookup import device_label, team_devices
from dashboard.knowledge.models import BestKnown, Knowledge
from hwmodel.device_names import name_key

MOST_MATCHES = 6
register = template.Library()


class Match(NamedTuple):
    spot: Hotspot
    shape: ProfiledShape
    known: BestKnown
    saving_us: float
    text: Message


@register.simple_tag
def best_known_for(team_id: UUID, profile: StepProfile, device: str | None) -> list[Match]:
    """The most to be saved first. Only a time on the same device, with the same data type, says anything."""
    wanted = [(spot, shape) for spot in profile.hotspots for shape in spot.shapes]
    if not (wanted and device):
        return []
    key = name_key(device_label(device, team_devices(team_id)))
    pages = [
        id for id, name in Knowledge.objects.filter(team=team_id).values_list("id", "device") if name_key(name) == key
    ]
    rows = BestKnown.objects.filter(knowledge__in=pages, toolchain="", problem__in={one.problem for _, one in wanted})
    fastest = {row.problem: row for row in rows.select_related("knowledge__operator").order_by("-time_us")}
    matches = [
        _match(profile, spot, shape, fastest[shape.problem]) for spot, shape in wanted if shape.problem in fastest
    ]
    return sorted(matches, key=lambda match: -match.saving_us)[:MOST_MATCHES]


def _match(profile: StepProfile, spot: Hotspot, shape: ProfiledShape, known: BestKnown) -> Match:
    now, tuned = shape.time_us / shape.calls, known.time_us or 0
    if now <= (1 + TIE) * tuned:
        return Match(spot, shape, known, 0, Message("tuned.no_faster", now=now, tuned=tuned))
    saving = (now - tuned) * shape.calls
    faster = Message("tuned.faster", now=now, tuned=tuned, saving=saving)
    return Match(spot, shape, known, saving, paragraph([faster, step_after(profile.timer, profile.total_us, saving)]))

"""A configuration for a shape, from all of a team's runs: what the operator's page answers."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import Http404
from msgspec.structs import asdict

from attribution.records.codec import versioned
from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.records.names import spread_over
from attribution.records.values import Config
from attribution.text.strings import folded
from dashboard.catalog.lookup import Catalog, slug_of
from dashboard.knowledge.forms import ShapeForm
from dashboard.knowledge.models import StoredGuide

MOST_LISTED = 10


def recommendation_json(team_id: UUID, operator: str, wanted: Config, device: str, dtype: str) -> dict[str, Any]:
    stored = _guide(Catalog.of(team_id), operator, wanted, device, dtype)
    form, knowledge = ShapeForm(stored.record, stored, {}), stored.knowledge
    answer = asdict(form.answer_for(wanted))
    about = {
        "device": knowledge.device or None,
        "dtype": form.guide.dtype,
        "url": settings.SITE_URL + knowledge.get_absolute_url(),
    }
    return versioned(answer | {"caveats": [*filter(None, [form.warning]), *form.guide.caveats]} | about)


def _guide(catalog: Catalog, operator: str, wanted: Config, device: str, dtype: str) -> StoredGuide:
    """Another device's or data type's never stands in."""
    if slug_of(operator) not in catalog.operators:
        raise Http404
    rows = StoredGuide.objects.filter(knowledge__operator=catalog.operators[slug_of(operator)]).select_related(
        "knowledge"
    )
    guides = {stored: stored.record for stored in rows.defer("advisor").order_by("knowledge__device", "position")}
    if not guides:
        raise InputError(Message("recommend.no_guide", operator=operator))
    fitting = [
        stored
        for stored, guide in guides.items()
        if folded(catalog.device_label(device)) in ("", folded(stored.knowledge.device))
        and folded(dtype) in ("", folded(guide.dtype or ""))
    ]
    named = [
        one for one in fitting if spread_over(guides[one].shape_names, wanted).keys() <= set(guides[one].shape_names)
    ]
    if len({_choice(one) for one in named or fitting}) != 1:
        choices = list(dict.fromkeys(map(_choice, named or fitting or guides)))[:MOST_LISTED]
        raise InputError(
            Message(
                "recommend.which_guide" if fitting else "recommend.no_such_guide", operator=operator, choices=choices
            )
        )
    return (named or fitting)[0]


def _choice(stored: StoredGuide) -> str:
    return f"device={stored.knowledge.device or '?'}, dtype={stored.record.dtype or '?'}"

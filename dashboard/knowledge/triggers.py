"""What makes an operator's knowledge be worked out again."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from dashboard.catalog.lookup import known_operators
from dashboard.jobs.queue import enqueue


def on_evidence_changed(team_id: UUID, slugs: Iterable[str], **_: Any) -> None:
    for operator in set(known_operators(team_id, slugs).values()):
        enqueue("refresh_operator", team_id, operator.id)

"""What makes an operator's knowledge be worked out again."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from dashboard.catalog.lookup import known_operators
from dashboard.catalog.models import Operator
from dashboard.jobs.lanes import Lane
from dashboard.jobs.queue import enqueue_when_settled

MANY_RUNS = 100


def on_evidence_changed(team_id: UUID, slugs: Iterable[str], **_: Any) -> None:
    for operator in set(known_operators(team_id, slugs).values()):
        enqueue_when_settled("refresh_operator", team_id, operator.id, _lane_of(operator))


def _lane_of(operator: Operator) -> Lane:
    """Never the small one, which is kept free for those who wait for a report."""
    trials = [count or 0 for count in operator.runs.values_list("current_report__trial_count", flat=True)[:MANY_RUNS]]
    return Lane.LARGE if len(trials) == MANY_RUNS or Lane.for_trials(sum(trials)) == Lane.LARGE else Lane.MEDIUM

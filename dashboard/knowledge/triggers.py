"""What makes an operator's knowledge be worked out again."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from dashboard.jobs.queue import enqueue
from dashboard.runs.models import Report

JOB = "refresh_operator"


def refresh(team_id: UUID, operator_ids: Iterable[UUID]) -> None:
    for operator_id in operator_ids:
        enqueue(JOB, team_id, operator_id)


def on_report_published(report: Report, operator_ids: Iterable[UUID], **_: Any) -> None:
    refresh(report.team_id, operator_ids)


def on_run_deleted(team_id: UUID, operator_ids: Iterable[UUID], **_: Any) -> None:
    refresh(team_id, operator_ids)

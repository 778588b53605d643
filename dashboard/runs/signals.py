"""Sent inside the transaction that makes the change, so a receiver does little more than enqueue a job."""

from django.dispatch import Signal

report_published = Signal()  # report: now its run's current one; operator_ids: those it and the one before it hold
run_deleted = Signal()  # team_id, operator_ids

"""Sent inside the transaction that makes the change, so a receiver does little more than enqueue a job."""

from django.dispatch import Signal

report_published = Signal()  # report: now its run's current one
# team_id; slugs: of the operators whose runs now say something else; run_id: the run that changed, if it was one
evidence_changed = Signal()
deleting_run = Signal()  # run, user: what rests on it goes first, or refuses with an InputError

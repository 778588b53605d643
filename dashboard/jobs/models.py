from functools import cached_property

from django.db import models
from django.db.models import Q, QuerySet
from django.utils import timezone

from attribution.records.messages import Message
from dashboard.jobs.lanes import Lane
from dashboard.site.fields import MessageField
from dashboard.teams.models import TeamOwned

CANCELLED = Message("job.cancelled")
# The others keep the team's pages true, or tell of them, and nobody asked for them.
ASKED_FOR = ("analyse_run", "compare_runs", "read_peaks")


class Job(TeamOwned):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        REPLACED = "replaced"  # a newer job for the same subject came before this one began

    kind = models.CharField(max_length=40)
    subject = models.UUIDField()  # the id of the thing worked on
    payload = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    lane = models.CharField(max_length=10, choices=Lane, default=Lane.LARGE)
    turn = models.PositiveIntegerField(null=True)  # each team has one job in a turn; None until it joins the line
    worker = models.UUIDField(null=True)
    attempt = models.PositiveSmallIntegerField(default=0)
    restarts = models.PositiveSmallIntegerField(default=0)  # attempts that a clean stop ended, which do not count
    # When it joins the line; in the line, when its message counts as lost; while running, when its worker does.
    due = models.DateTimeField()
    stage = MessageField(blank=True)
    progress = models.FloatField(default=0)
    error = MessageField(blank=True)
    finished = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["subject", "-created"]),
            models.Index(fields=["subject", "state", "kind"]),
            models.Index(fields=["state", "lane", "turn", "created"]),
            models.Index(fields=["state", "lane", "team", "turn"]),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.subject}"

    @property
    def pending(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.RUNNING)

    @property
    def can_be_cancelled(self) -> bool:
        return self.pending and self.kind in ASKED_FOR

    @property
    def is_cancelled(self) -> bool:
        return self.state == self.State.FAILED and self.error.code == CANCELLED.code

    @cached_property
    def place(self) -> int | None:
        """In its line, from 1."""
        return self.ahead().count() + 1 if self.state == self.State.QUEUED and self.turn is not None else None

    @property
    def is_unattended(self) -> bool:
        """It has waited a while, and no worker is busy with its lane."""
        has_waited = self.place is not None and (timezone.now() - self.created).total_seconds() > 10
        return has_waited and not running_in(self.lane).exists()

    def ahead(self) -> QuerySet["Job"]:
        return line_of(self.lane).filter(Q(turn__lt=self.turn) | Q(turn=self.turn, created__lt=self.created))


def line_of(lane: str) -> QuerySet[Job]:
    """The next to start comes first."""
    return Job.objects.filter(state=Job.State.QUEUED, lane=lane, turn__isnull=False).order_by("turn", "created")


def running_in(lane: str) -> QuerySet[Job]:
    return Job.objects.filter(state=Job.State.RUNNING, lane=lane)

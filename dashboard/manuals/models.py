from typing import Any
from uuid import UUID

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy

from attribution.records.messages import say
from attribution.text.language import ENGLISH
from dashboard.runs.models import Report
from dashboard.site.fields import MessageField
from dashboard.teams.models import TeamOwned, User


class Manual(TeamOwned):
    """Holds the one draft, whose evidence follows each run's current report."""

    title = models.CharField(max_length=200)  # the draft's first heading
    operator = models.TextField(blank=True)
    device = models.TextField(blank=True)
    language = models.CharField(max_length=20, default=ENGLISH)  # of what Retrotune writes in it; never changes
    draft = models.TextField()
    version = models.PositiveIntegerField(default=1)  # counts changes to the draft
    writers = models.ManyToManyField(User, related_name="+")  # of what has not been submitted yet
    last_writer = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    source = models.ForeignKey(Report, models.SET_NULL, null=True, related_name="+")
    generated = models.TextField()  # the text as drafted from `source`, to tell people's edits from it
    latest = models.ForeignKey("Revision", models.SET_NULL, null=True, related_name="+")
    updated = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("manual", args=[self.id])

    @property
    def has_unsubmitted_changes(self) -> bool:
        return self.latest is None or self.latest.version != self.version

    def is_own_first_draft(self, user: User) -> bool:
        """Nobody else has put work into it, so its writer may throw it away."""
        return self.latest is None and not self.writers.exclude(id=user.id).exists()


class Revision(TeamOwned):
    """A draft as it was submitted. Only its review moves on."""

    class State(models.TextChoices):
        IN_REVIEW = "in_review", gettext_lazy("In review")
        CHANGES_REQUESTED = "changes_requested", gettext_lazy("Changes requested")
        APPROVED = "approved", gettext_lazy("Approved")
        SUPERSEDED = "superseded", gettext_lazy("Replaced")

    UNDECIDED = (State.IN_REVIEW, State.CHANGES_REQUESTED)

    manual = models.ForeignKey(Manual, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    version = models.PositiveIntegerField()  # of the draft that it froze
    title = models.CharField(max_length=200)
    operator = models.TextField(blank=True)
    device = models.TextField(blank=True)
    text = models.TextField()
    plain_text = models.TextField()
    search_text = models.TextField()
    source = models.ForeignKey(Report, models.PROTECT, null=True, related_name="+")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    writers = models.ManyToManyField(User, related_name="+")  # of what is new since the last approved revision
    reviewers = models.ManyToManyField(User, related_name="+")  # those who were asked; none means anyone
    state = models.CharField(max_length=20, choices=State, default=State.IN_REVIEW)
    approver = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    approved = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["manual", "number"], name="one_revision_per_number"),
            models.UniqueConstraint(fields=["manual"], condition=models.Q(state="approved"), name="one_approved"),
        ]
        ordering = ["-number"]

    def __str__(self) -> str:
        return say("review.revision", title=self.title, number=self.number)

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("A revision never changes; submit a new one.")
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("revision", args=[self.id])

    @property
    def opening(self) -> str:
        """Its first paragraph."""
        return self.plain_text.partition("\n")[0]

    @property
    def reports(self) -> dict[UUID, Report]:
        return {citation.named: citation.report for citation in self.citations.select_related("report")}

    @property
    def is_stale(self) -> bool:
        return self.state == self.State.APPROVED and any(not one.dismissed for one in self.contradictions.all())


class Citation(models.Model):
    """The report that a run's id meant when the revision was frozen."""

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="citations")
    named = models.UUIDField()  # as in the text: a run's id, or a report's
    report = models.ForeignKey(Report, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["revision", "named"], name="one_citation_per_name")]

    def __str__(self) -> str:
        return str(self.revision)  # a refusal to delete the report names it


class Comment(TeamOwned):
    """A remark on a section, or a step of the review."""

    class Kind(models.TextChoices):
        REMARK = "remark", gettext_lazy("commented")
        SUBMITTED = "submitted", gettext_lazy("submitted")
        CHANGES_REQUESTED = "changes_requested", gettext_lazy("requested changes")
        ASKED = "asked", gettext_lazy("changed the reviewers")
        CHECKED = "checked", gettext_lazy("approved the others' part")
        APPROVED = "approved", gettext_lazy("approved")

    manual = models.ForeignKey(Manual, models.CASCADE, related_name="comments")
    revision = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="+")  # none: the draft
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.REMARK)
    section = models.TextField(blank=True)  # its heading, so that the remark follows it into later revisions
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    text = models.TextField(blank=True)
    resolved = models.BooleanField(default=False)

    class Meta:
        ordering = ["created"]

    def __str__(self) -> str:
        return self.text


class Contradiction(TeamOwned):
    """How a newer run disagrees with an approved revision."""

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="contradictions")
    report = models.ForeignKey(Report, models.CASCADE, related_name="+")
    text = MessageField()  # one sentence a line
    dismissed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["revision", "report"], name="one_contradiction_per_report")]

    def __str__(self) -> str:
        return str(self.text)

    @property
    def lines(self) -> list[str]:
        return str(self.text).splitlines()

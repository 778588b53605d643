from typing import cast

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.text import Truncator

from attribution.records.messages import Message
from dashboard.manuals.models import Revision
from dashboard.runs.models import Report
from dashboard.site.fields import MessageField
from dashboard.teams.models import TeamOwned, User
from dashboard.teams.tokens import new_token

LONGEST_SUMMARY = 280


class ShareLink(TeamOwned):
    """Names exactly one thing that never changes. The token is kept as it is, since the list shows it again."""

    token = models.CharField(max_length=64, unique=True, default=new_token)
    report = models.ForeignKey(Report, models.CASCADE, null=True, related_name="share_links")
    revision = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="share_links")
    shape = models.CharField(max_length=40, blank=True)  # the key of the workload that the link opens on
    shape_label = models.TextField(blank=True)
    summary = MessageField(blank=True)  # for chat previews
    note = models.CharField(max_length=100, blank=True)
    creator = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    expires = models.DateTimeField(null=True)
    revoked = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(report=None, revision__isnull=False) | models.Q(report__isnull=False, revision=None),
                name="shares_exactly_one",
            )
        ]
        ordering = ["-created"]

    def __str__(self) -> str:
        return str(self.description)

    def get_absolute_url(self) -> str:
        return reverse("shared-report" if self.report_id else "shared-manual", args=[self.token])

    @property
    def description(self) -> Message:
        return Message("activity.report" if self.report_id else "activity.manual", name=str(self.subject))

    @property
    def url(self) -> str:
        return settings.SITE_URL + self.get_absolute_url() + f"?shape={self.shape}" * bool(self.shape)

    @property
    def subject(self) -> Report | Revision:
        return self.report or cast(Revision, self.revision)

    @property
    def preview(self) -> str:
        return Truncator(" ".join(str(self.summary).split())).chars(LONGEST_SUMMARY)

    @property
    def is_live(self) -> bool:
        return self.revoked is None and (self.expires is None or self.expires > timezone.now())

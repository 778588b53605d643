import uuid
from urllib.parse import urlsplit

from django.db import models

from dashboard.site.fields import MessageField
from dashboard.teams.models import TeamOwned, User


class Topic(models.TextChoices):
    REVIEW_REQUEST = "review_request", "Review requests"
    COMMENT = "comment", "Comments and requested changes"
    APPROVAL = "approval", "Approvals"
    STALE = "stale", "Stale manuals"
    FAILED_JOB = "failed_job", "Failed jobs"


class Destination(models.Model):
    topics = models.JSONField(default=list)
    last_sent = models.DateTimeField(null=True)
    last_failed = models.DateTimeField(null=True)
    last_error = MessageField(blank=True)

    class Meta:
        abstract = True

    @property
    def topic_labels(self) -> list[str]:
        return [Topic(topic).label for topic in self.topics]

    @property
    def is_failing(self) -> bool:
        return self.last_failed is not None and (self.last_sent is None or self.last_sent < self.last_failed)


class Webhook(TeamOwned, Destination):
    """Its address holds a token, so pages and the team's record show only the host."""

    class Service(models.TextChoices):
        FEISHU = "feishu", "Feishu or Lark"
        DINGTALK = "dingtalk", "DingTalk"
        WECOM = "wecom", "WeCom"
        SLACK = "slack", "Slack"
        JSON = "json", "Plain JSON"

    service = models.CharField(max_length=20, choices=Service)
    address = models.CharField(max_length=1000)
    secret = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["created"]

    def __str__(self) -> str:
        return f"{self.get_service_display()} ({urlsplit(self.address).netloc})"


class Mailbox(Destination):
    """Where one person's notices go, from all of their teams."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    address = models.EmailField()

    def __str__(self) -> str:
        return self.address

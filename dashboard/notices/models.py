import uuid
from urllib.parse import urlsplit

from django.db import models
from django.utils.translation import gettext_lazy

from attribution.text.language import ENGLISH, LANGUAGES
from dashboard.site.fields import MessageField
from dashboard.teams.models import TeamOwned, User


class Topic(models.TextChoices):
    REVIEW_REQUEST = "review_request", gettext_lazy("Review requests")
    COMMENT = "comment", gettext_lazy("Comments and requested changes")
    APPROVAL = "approval", gettext_lazy("Approvals")
    STALE = "stale", gettext_lazy("Manuals that are out of date")
    FAILED_JOB = "failed_job", gettext_lazy("Failed jobs")


class Destination(models.Model):
    topics = models.JSONField(default=list)
    language = models.CharField(max_length=10, default=ENGLISH)
    last_sent = models.DateTimeField(null=True)
    last_failed = models.DateTimeField(null=True)
    last_error = MessageField(blank=True)

    class Meta:
        abstract = True

    @property
    def topic_labels(self) -> list[str]:
        return [str(Topic(topic).label) for topic in self.topics]

    @property
    def language_name(self) -> str:
        return LANGUAGES[self.language]

    @property
    def is_failing(self) -> bool:
        return self.last_failed is not None and (self.last_sent is None or self.last_sent < self.last_failed)


class Webhook(TeamOwned, Destination):
    """Its address holds a token, so pages and the team's record show only the host."""

    class Service(models.TextChoices):
        FEISHU = "feishu", gettext_lazy("Feishu or Lark")
        DINGTALK = "dingtalk", gettext_lazy("DingTalk")
        WECOM = "wecom", gettext_lazy("WeCom")
        SLACK = "slack", "Slack"
        JSON = "json", gettext_lazy("Plain JSON")

    service = models.CharField(max_length=20, choices=Service)
    address = models.CharField(max_length=1000)
    secret = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["created"]

    def __str__(self) -> str:
        return f"{self.get_service_display()} ({self.host})"

    @property
    def host(self) -> str:
        return urlsplit(self.address).netloc


class Mailbox(Destination):
    """Where one person's notices go, from all of their teams."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    address = models.EmailField()

    def __str__(self) -> str:
        return self.address

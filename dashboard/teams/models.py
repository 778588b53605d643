import uuid

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils.translation import gettext_lazy

from attribution.records.messages import Message
from dashboard.site.fields import MessageField


class User(AbstractUser):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)


class Team(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=100)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Role(models.IntegerChoices):
    """Each role may do all that the lower ones may."""

    VIEWER = 10, gettext_lazy("Viewer")
    EDITOR = 20, gettext_lazy("Editor")
    OWNER = 30, gettext_lazy("Owner")

    @property
    def word(self) -> Message:
        """Its name inside a sentence."""
        return Message(f"team.{self.name.lower()}")


class Membership(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="one_membership")]

    def __str__(self) -> str:
        return f"{self.user} in {self.team}"


class Removal(models.Model):
    """Tells someone that they are no longer in a team, until they have read it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="removals")
    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    team_name = models.CharField(max_length=100)  # as they knew it
    by = models.CharField(max_length=150)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.user} from {self.team_name}"


class TeamOwned(models.Model):
    """Everything belongs to a team, and is named in URLs by a UUID."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class OneTimeLink(models.Model):
    """A link that creates the first account, joins a team or sets a password. Only its token's hash is kept."""

    class Purpose(models.TextChoices):
        SETUP = "setup"
        INVITATION = "invitation"
        RECOVERY = "recovery"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    purpose = models.CharField(max_length=20, choices=Purpose)
    digest = models.CharField(max_length=64, unique=True)
    issuer = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")  # none: the server's operator
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="invitations")
    role = models.PositiveSmallIntegerField(choices=Role, null=True)
    account = models.ForeignKey(User, models.CASCADE, null=True, related_name="recovery_links")
    note = models.CharField(max_length=100, blank=True)
    created = models.DateTimeField(auto_now_add=True)
    expires = models.DateTimeField()

    def __str__(self) -> str:
        return self.purpose


class Event(TeamOwned):
    """One line of a team's record. It holds names as text, so it outlives what it names."""

    actor = models.CharField(max_length=150, blank=True)  # blank: the command line
    text = MessageField()

    class Meta:
        indexes = [models.Index(fields=["team", "-created"])]

    def __str__(self) -> str:
        return f"{self.actor} {self.text}"

from django.db import models

from dashboard.teams.models import Membership, Role, TeamOwned


class ApiToken(TeamOwned):
    """Acts for its maker in one team, so it ends with their membership and never outranks their role."""

    membership = models.ForeignKey(Membership, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    read_only = models.BooleanField(default=False)
    last_used = models.DateField(null=True)

    def __str__(self) -> str:
        return self.name

    @property
    def can_write(self) -> bool:
        return not self.read_only and self.membership.role >= Role.EDITOR

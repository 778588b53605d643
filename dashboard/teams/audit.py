"""The record of who shared, approved and deleted what."""

from attribution.records.messages import Message
from dashboard.teams.models import Event, Team, User


def record(team: Team, user: User | None, text: Message) -> None:
    """`text` is an entry of sentences/activity.toml. No user means the command line."""
    Event.objects.create(team=team, actor=str(user or ""), text=text)

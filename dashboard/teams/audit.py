"""The record of who shared, approved and deleted what."""

from dashboard.teams.models import Event, Team, User


def record(team: Team, user: User | None, action: str, subject_text: str) -> None:
    """Reads as a sentence: record(team, user, "deleted", "the run Conv2d"). No user means the command line."""
    Event.objects.create(team=team, actor=str(user or "The server's operator"), action=action, subject=subject_text)

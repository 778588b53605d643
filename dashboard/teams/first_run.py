"""The first account belongs to whoever can read the server's console, not to the first visitor."""

from dashboard.teams import links
from dashboard.teams.models import OneTimeLink, User


def setup_link() -> str | None:
    """A new link, which replaces any earlier one; None once an account exists."""
    OneTimeLink.objects.filter(purpose=links.Purpose.SETUP).delete()
    return None if User.objects.exists() else links.issue(links.Purpose.SETUP)

"""A new password without a mail server: someone trusted hands over a link."""

from attribution.records.messages import Message
from dashboard.teams import audit, links
from dashboard.teams.models import OneTimeLink, Role, User


def may_recover(issuer: User, account: User) -> bool:
    """The link is a key to the account, so it must open no team that its issuer does not already own."""
    teams = set(account.memberships.values_list("team", flat=True))
    owned = set(issuer.memberships.filter(role=Role.OWNER).values_list("team", flat=True))
    return bool(teams) and teams <= owned and not account.is_superuser


def recovery_link(account: User, issuer: User | None) -> str:
    account.recovery_links.all().delete()
    for membership in account.memberships.select_related("team"):
        audit.record(membership.team, issuer, Message("activity.password_link", name=str(account)))
    return links.issue(links.Purpose.RECOVERY, account=account, issuer=issuer)


def still_allowed(link: OneTimeLink) -> bool:
    """Asked again on use: the account may have joined another team since, or the issuer may have left."""
    return link.account is not None and (link.issuer is None or may_recover(link.issuer, link.account))

from typing import Any

from django.http import HttpRequest

from dashboard.teams.access import IN_TEAM, current_membership, memberships, user_of
from dashboard.teams.models import Role


def team(request: HttpRequest) -> dict[str, Any]:
    if not hasattr(request, "user") or not request.user.is_authenticated:
        return {}
    membership = current_membership(request)
    other_teams = [other.team for other in memberships(request).values() if other != membership]
    return {
        "membership": membership,
        "other_teams": other_teams,
        "is_editor": membership is not None and membership.role >= Role.EDITOR,
        "in_team": f"?{IN_TEAM}={membership.team_id}" if membership and other_teams else "",  # ends a link to a list
        "removals": user_of(request).removals.all(),
    }

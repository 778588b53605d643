from typing import Any

from django.http import HttpRequest

from dashboard.teams.access import current_membership, memberships
from dashboard.teams.models import Role


def team(request: HttpRequest) -> dict[str, Any]:
    membership = current_membership(request) if hasattr(request, "user") else None
    return {
        "membership": membership,
        "other_teams": [other.team for other in memberships(request).values() if other != membership]
        if membership
        else [],
        "is_editor": membership is not None and membership.role >= Role.EDITOR,
    }

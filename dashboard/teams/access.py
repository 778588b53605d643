"""Who may see and change what. An outsider gets 404; a member whose role is too low gets 403."""

from typing import TypeVar, cast
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from attribution.records.messages import say
from dashboard.teams.models import Membership, Role, Team, TeamOwned, User

Owned = TypeVar("Owned", bound=TeamOwned)
SESSION_TEAM = "team"
IN_TEAM = "in_team"  # a field of every form, and a part of some links: the team that the page showed


def user_of(request: HttpRequest) -> User:
    """For views that need an account, which is all but those that opt out."""
    return cast(User, request.user)


def memberships(request: HttpRequest) -> dict[UUID, Membership]:
    """The user's memberships by team id, read once per request."""
    if "memberships" not in vars(request):
        found = Membership.objects.filter(user=request.user.pk).select_related("team").order_by("created")
        vars(request)["memberships"] = {member.team_id: member for member in found} if request.user.pk else {}
    return vars(request)["memberships"]


def current_membership(request: HttpRequest) -> Membership | None:
    """In the team of the thing shown, or else the team that the request names. The session is every tab's, so last."""
    mine = {str(id): member for id, member in memberships(request).items()}
    wanted = (vars(request).get("team_shown"), _team_named(request)) if mine else ()
    return next((mine[id] for id in wanted if id in mine), usual_membership(request))


def usual_membership(request: HttpRequest) -> Membership | None:
    """In the team that this browser last switched to."""
    mine = list(memberships(request).values())
    chosen = [member for member in mine if str(member.team_id) == request.session.get(SESSION_TEAM)]
    return next(iter(chosen or mine), None)


def switch_to(request: HttpRequest, team: Team) -> None:
    request.session[SESSION_TEAM] = vars(request)["team_shown"] = str(team.id)
    vars(request).pop("memberships", None)  # it may be a new one


def current_team(request: HttpRequest, role: Role = Role.VIEWER) -> Team:
    """The team that lists and new things belong to. A form acts on the team that it showed, or on none."""
    membership = current_membership(request)
    if membership is None:
        raise PermissionDenied(say("form.no_team"))
    if request.method == "POST":
        named = _team_named(request)
        if named and named != str(membership.team_id):
            raise PermissionDenied(say("form.left_team"))
        if not named and len(memberships(request)) > 1:
            raise PermissionDenied(say("form.which_team"))
    _require(membership, role)
    return membership.team


def fetch(request: HttpRequest, among: type[Owned] | QuerySet[Owned], id: UUID, role: Role = Role.VIEWER) -> Owned:
    """The object with this id in any of the user's teams."""
    found = get_object_or_404(among, id=id)
    fetch_team(request, found.team_id, role)
    return found


def fetch_team(request: HttpRequest, id: UUID, role: Role = Role.VIEWER) -> Team:
    membership = memberships(request).get(id)
    if membership is None:
        raise Http404
    vars(request)["team_shown"] = str(id)
    _require(membership, role)
    return membership.team


def may(request: HttpRequest, thing: TeamOwned, role: Role) -> bool:
    membership = memberships(request).get(thing.team_id)
    return membership is not None and membership.role >= role


def _team_named(request: HttpRequest) -> str | None:
    return request.POST.get(IN_TEAM) or request.GET.get(IN_TEAM)


def _require(membership: Membership, role: Role) -> None:
    if membership.role < role:
        raise PermissionDenied(say("team.needs_role", role=role.word, team=str(membership.team)))

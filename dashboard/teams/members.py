"""Changes to who is in a team. A team always keeps an owner."""

from django.db import transaction
from django.utils.translation import gettext

from attribution.records.messages import Message
from dashboard.teams import audit
from dashboard.teams.models import Membership, Role, Team, User


class LastOwner(Exception):
    pass


@transaction.atomic
def create_team(name: str, owner: User) -> Team:
    team = Team.objects.create(name=name)
    Membership.objects.create(team=team, user=owner, role=Role.OWNER)
    audit.record(team, owner, Message("activity.created_team", name=name))
    return team


@transaction.atomic
def change_role(membership: Membership, role: Role, by: User) -> None:
    if role < Role.OWNER:
        _give_up_ownership(membership)
    Membership.objects.filter(id=membership.id).update(role=role)
    audit.record(membership.team, by, Message("activity.changed_role", name=str(membership.user), role=role.word))


@transaction.atomic
def remove(membership: Membership, by: User) -> None:
    _give_up_ownership(membership)
    membership.delete()
    code = "activity.left" if membership.user == by else "activity.removed_member"
    audit.record(membership.team, by, Message(code, name=str(membership.user)))
    if membership.user != by:
        membership.user.removals.create(team=membership.team, team_name=membership.team.name, by=str(by))


def _give_up_ownership(membership: Membership) -> None:
    # The lock makes two owners who demote each other take turns.
    team = Team.objects.select_for_update().get(id=membership.team_id)
    if not team.memberships.filter(role=Role.OWNER).exclude(id=membership.id).exists():
        raise LastOwner(gettext("A team needs an owner. Make someone else an owner first."))
    team.invitations.filter(issuer=membership.user).delete()

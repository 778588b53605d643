from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from dashboard.teams.models import Membership, OneTimeLink, Role, Team, User
from tests.accounts import PASSWORD

NEWCOMER = {"username": "newcomer", "password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture
def invitation(team, owner, signed_in):
    return signed_in(owner).post(reverse("team-invite", args=[team.id]), {"role": Role.VIEWER}).context["link"]


def role_of(user, team):
    return Membership.objects.filter(user=user, team=team).values_list("role", flat=True).first()


def test_an_invitation_makes_one_account_with_its_role(invitation, team, client):
    assert client.get(invitation).status_code == 200  # a chat program's preview does not use it up
    client.post(invitation, NEWCOMER | {"role": Role.OWNER})
    assert role_of(User.objects.get(username="newcomer"), team) == Role.VIEWER
    assert Client().post(invitation, NEWCOMER | {"username": "second"}).status_code == 404


def test_a_name_that_differs_only_in_case_is_taken(invitation, client):
    assert "already exists" in client.post(invitation, NEWCOMER | {"username": "Owner"}).text


def test_an_existing_account_joins_and_switches_between_its_teams(invitation, team, stranger, signed_in):
    client = signed_in(stranger)
    client.post(invitation)
    assert client.get(reverse("team")).context["team"] == team
    client.post(reverse("team-switch", args=[Team.objects.get(name="Elsewhere").id]))
    assert client.get(reverse("team")).context["team"].name == "Elsewhere"


def test_a_member_who_opens_an_invitation_keeps_their_role_and_leaves_it_unused(invitation, team, owner, signed_in):
    signed_in(owner).post(invitation)
    assert role_of(owner, team) == Role.OWNER and Client().get(invitation).status_code == 200


def test_an_invitation_expires(invitation, client):
    OneTimeLink.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert client.get(invitation).status_code == 404


def test_an_invitation_can_be_withdrawn(invitation, team, owner, signed_in, client):
    signed_in(owner).post(reverse("invitation-withdraw", args=[team.id, OneTimeLink.objects.get().id]))
    assert client.get(invitation).status_code == 404


def test_the_last_owner_can_neither_leave_nor_step_down(team, owner, teammate, signed_in):
    for name in ("member-remove", "member-role"):
        page = signed_in(owner).post(reverse(name, args=[team.id, owner.id]), {"role": Role.EDITOR}, follow=True)
        assert "A team needs an owner" in page.text and role_of(owner, team) == Role.OWNER


def test_a_removed_owner_loses_access_and_invitations_at_once(invitation, team, owner, teammate, signed_in):
    former = signed_in(owner)
    former.post(reverse("member-role", args=[team.id, teammate.id]), {"role": Role.OWNER})
    signed_in(teammate).post(reverse("member-remove", args=[team.id, owner.id]))
    assert [former.get(url).status_code for url in (reverse("team"), reverse("team-new"), invitation)] == [
        403,
        403,
        404,
    ]
    assert "</strong> removed owner" in signed_in(teammate).get(reverse("team-activity"), {"q": "removed"}).text


def test_anyone_may_leave(team, owner, viewer, signed_in):
    signed_in(viewer).post(reverse("member-remove", args=[team.id, viewer.id]))
    assert role_of(viewer, team) is None


def test_a_new_team_is_owned_by_its_maker(viewer, signed_in):
    page = signed_in(viewer).post(reverse("team-new"), {"name": "算子组"}, follow=True)
    assert role_of(viewer, page.context["team"]) == Role.OWNER and page.context["team"].name == "算子组"

import pytest

from dashboard.api.models import ApiToken
from dashboard.api.tokens import issue_token
from dashboard.runs.models import Run
from dashboard.teams import members
from dashboard.teams.models import Role
from tests.manuals import log
from tests.page_forms import form_on


@pytest.fixture
def other_team(teammate):
    return members.create_team("Compilers", teammate)


def test_an_upload_and_a_token_stay_in_the_team_whose_page_was_open(team, teammate, other_team, signed_in):
    client = signed_in(teammate)
    forms = [form_on(client, "/upload/", "upload"), form_on(client, "/api-tokens/", "api-tokens")]
    client.post(f"/teams/{other_team.id}/switch/")
    for form in forms:
        form.send(client)
    assert (Run.objects.get().team, ApiToken.objects.get().team) == (team, team)
    assert "<h1>Compilers</h1>" in client.get("/team/").text


def test_a_form_for_a_team_that_was_left_or_for_no_team_does_nothing(team, owner, teammate, other_team, signed_in):
    client = signed_in(teammate)
    form = form_on(client, "/upload/", "upload")
    assert "does not say which of your teams" in form.send(client, in_team="").text
    members.remove(teammate.memberships.get(team=team), owner)
    assert "not in the team that this form was for" in form.send(client).text
    assert not Run.objects.exists()


def test_a_page_and_its_links_are_of_the_team_of_what_it_shows(team, teammate, other_team, signed_in, make_run):
    client, run = signed_in(teammate), make_run(log())
    client.post(f"/teams/{other_team.id}/switch/")
    page = client.get(run.get_absolute_url(), follow=True).text
    assert "Switch to Compilers" in page and f'href="/upload/?in_team={team.id}"' in page
    assert run.title in client.get(f"/?in_team={team.id}").text


def test_naming_another_teams_id_shows_nothing_of_it(team, stranger, signed_in):
    assert "Kernels" not in signed_in(stranger).get(f"/team/?in_team={team.id}").text


def test_a_removed_member_is_told_until_they_have_read_it(team, owner, teammate, viewer, other_team, signed_in):
    for user in (teammate, viewer):
        members.remove(user.memberships.get(team=team), owner)
        client = signed_in(user)
        assert "owner removed you from the team Kernels" in client.get("/", follow=True).text
        form_on(client, "/", "removals-dismiss").send(client)
        assert "removed you" not in client.get("/", follow=True).text


def test_whoever_leaves_is_not_told_that_they_were_removed(owner, teammate):
    members.remove(teammate.memberships.get(), teammate)
    assert not teammate.removals.exists()


def test_a_viewer_revokes_their_own_token_and_sees_no_other(owner, teammate, signed_in):
    issue_token(owner.memberships.get(), "the owner's CI")
    issue_token(teammate.memberships.get(), "laptop")
    members.change_role(teammate.memberships.get(), Role.VIEWER, owner)
    client = signed_in(teammate)
    page = client.get("/api-tokens/").text
    assert "s CI" not in page and "Create token" not in page
    form_on(client, "/api-tokens/", "api-token-revoke").send(client)
    assert ApiToken.objects.get().membership.user == owner

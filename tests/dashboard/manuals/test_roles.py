from importlib import import_module

import pytest
from django.apps import apps

from dashboard.manuals import review
from dashboard.manuals.inbox import tasks_of
from dashboard.manuals.models import Revision
from dashboard.teams import members
from dashboard.teams.models import Role
from tests.conftest import member
from tests.manuals import TIMES, approved_manual, log, submit, write
from tests.page_forms import form_on


@pytest.fixture
def third(team):
    return member("third", team, Role.EDITOR)


def asked(*users, action="Review"):
    return [str(user) for user in users if action in [task.action for task in tasks_of(user.memberships.get())]]


def refused(revision, user):
    with pytest.raises(review.Refusal):
        review.approve(revision, user)


def test_a_small_edit_by_someone_else_lets_neither_writer_approve(manual, owner, teammate, third):
    write(manual, teammate, "## Why", "## Why?")
    revision = submit(manual, teammate)
    refused(revision, owner)
    refused(revision, teammate)
    assert asked(owner, teammate, third) == ["third"]


def test_text_is_new_until_it_is_approved(manual, owner, teammate, third):
    review.request_changes(submit(manual, owner), teammate, "More, please.")
    write(manual, teammate, "## Why", "## Reasons")
    second = submit(manual, teammate)
    refused(second, owner)
    write(manual, third, "## Pitfalls", "## Traps")  # in the draft, and so no part of the second revision
    review.approve(second, third)
    last = submit(manual, third)
    refused(last, third)
    review.approve(last, owner)


def test_where_every_editor_wrote_each_approves_the_others_part(manual, owner, teammate):
    write(manual, teammate, "## Why", "## Why?")
    revision = submit(manual, teammate)
    review.approve(revision, owner)
    refused(revision, owner)
    assert (Revision.objects.get().state, asked(owner, teammate)) == ("in_review", ["teammate"])
    review.approve(revision, teammate)
    assert Revision.objects.get().state == "approved"


def test_the_author_picks_reviewers_and_changes_them(manual, owner, teammate, third, signed_in):
    client = signed_in(owner)
    page = form_on(client, manual.get_absolute_url(), "manual-submit").send(client, reviewers=third.id)["Location"]
    assert asked(owner, teammate, third) == ["third"] and "It is in the inbox of third." in client.get(page).text
    form_on(client, page, "revision-reviewers").send(client, reviewers=teammate.id)
    assert asked(owner, teammate, third) == ["teammate"]
    members.change_role(teammate.memberships.get(), Role.VIEWER, owner)
    assert asked(owner, third) == ["third"]


def test_a_writer_a_viewer_or_an_outsider_cannot_be_picked(manual, owner, teammate, viewer, stranger, signed_in):
    client = signed_in(owner)
    form = form_on(client, manual.get_absolute_url(), "manual-submit")
    for user in (owner, viewer, stranger):
        response = form.send(client, reviewers=user.id)
        page = client.get(response["Location"]).text
        assert "retrotune_saved" not in response.cookies  # so the browser keeps the note
        assert "Choose again" in page and "stranger" not in page
    assert not Revision.objects.exists()


def test_a_stale_manual_whose_author_has_left_goes_to_the_owners(run, owner, teammate, third, make_run):
    approved_manual(run, teammate, third)
    make_run(log(TIMES | {(64, 2): 90}))
    assert asked(owner, teammate, third, action="Update") == ["teammate"]
    members.remove(teammate.memberships.get(), owner)
    assert asked(owner, third, action="Update") == ["owner"]


def test_a_revision_that_was_in_review_at_the_upgrade_keeps_its_writers(manual, owner, teammate, third):
    revision = submit(manual, owner)
    revision.writers.clear()
    manual.writers.set([owner, teammate])  # as 0.1.0 stored them
    import_module("dashboard.manuals.migrations.0004_writers_of_revisions").hand_writers_to_revisions(apps, None)
    assert asked(owner, teammate, third) == ["third"] and not manual.writers.exists()

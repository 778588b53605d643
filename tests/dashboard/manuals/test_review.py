import pytest
from django.urls import reverse

from dashboard.manuals import review
from dashboard.manuals.inbox import tasks_of
from dashboard.manuals.models import Comment
from dashboard.teams.models import Event
from tests.manuals import submit, write


def states(manual):
    return list(manual.revisions.order_by("number").values_list("state", flat=True))


def inbox(user):
    return [task.action for task in tasks_of(user.memberships.get())]


def test_the_author_cannot_approve_but_a_teammate_can(manual, owner, teammate):
    revision = submit(manual, owner)
    with pytest.raises(review.Refusal, match="someone who wrote none"):
        review.approve(revision, owner)
    review.approve(revision, teammate)
    assert states(manual) == ["approved"]
    assert f"teammate approved the manual {manual}, revision 1" in map(str, Event.objects.all())


def test_a_team_of_one_approves_its_own(manual, owner):
    review.approve(submit(manual, owner), owner)
    assert states(manual) == ["approved"]


def test_having_someone_else_submit_does_not_let_the_writer_approve(manual, owner, teammate):
    with pytest.raises(review.Refusal):
        review.approve(submit(manual, teammate), owner)


def test_an_approval_holds_until_the_next_one(manual, owner, teammate):
    review.approve(submit(manual, owner), teammate)
    write(manual, owner, "## Why", "## Reasons")
    second = submit(manual, owner)
    assert states(manual) == ["approved", "in_review"]
    review.approve(second, teammate)
    assert states(manual) == ["superseded", "approved"]


def test_a_revision_that_was_replaced_cannot_be_approved_or_changed(manual, owner, teammate):
    first = submit(manual, owner)
    write(manual, owner, "## Why", "## Reasons")
    submit(manual, owner)
    with pytest.raises(review.Refusal, match="no longer in review"):
        review.approve(first, teammate)
    with pytest.raises(TypeError):
        first.save()
    assert "## Why" in manual.revisions.get(number=1).text


def test_only_the_draft_that_was_read_is_submitted_and_only_once(manual, owner, teammate):
    write(manual, teammate, "## Why", "## Reasons")
    with pytest.raises(review.Refusal, match="teammate changed the draft"):
        review.submit(manual, 1, owner)
    submit(manual, owner)
    with pytest.raises(review.Refusal, match="Nothing has changed"):
        submit(manual, owner)


def test_the_inbox_follows_whose_turn_it_is(manual, owner, teammate, viewer):
    assert (inbox(owner), inbox(teammate)) == (["Finish"], [])
    revision = submit(manual, owner)
    assert (inbox(owner), inbox(teammate), inbox(viewer)) == ([], ["Review"], [])
    with pytest.raises(review.Refusal, match="Say what should change"):
        review.request_changes(revision, teammate)
    review.request_changes(revision, teammate, "Name the toolchain.")
    assert (inbox(owner), inbox(teammate)) == (["Edit the draft"], [])
    write(manual, owner, "## Why", "## Reasons")
    review.approve(submit(manual, owner), teammate)
    assert (inbox(owner), inbox(teammate)) == ([], [])


def test_an_open_comment_follows_its_section_into_the_next_revision(manual, owner, teammate, signed_in):
    client, first = signed_in(teammate), submit(manual, owner)
    client.post(reverse("manual-comment", args=[manual.id]), {"revision": first.id, "section": "Why", "text": "Sure?"})
    assert inbox(owner) == ["Reply"]
    write(manual, owner, "## Pitfalls", "## Traps")
    url = submit(manual, owner).get_absolute_url()
    page = client.get(url).text
    assert page.index("<h2>Why") < page.index("Sure?") < page.index("<h2>What not to undo")
    client.post(reverse("comment-resolve", args=[Comment.objects.get(text="Sure?").id]))
    page = client.get(url).text
    assert page.index("<h2>Discussion") < page.index("Sure?") and inbox(owner) == []


def test_the_changes_page_compares_with_the_revision_before(manual, owner, signed_in):
    submit(manual, owner)
    write(manual, owner, "## Pitfalls", "## Traps")
    submit(manual, owner)
    client, url = signed_in(owner), reverse("manual-changes", args=[manual.id])
    assert "<mark>Traps</mark>" in client.get(url, {"to": 2}).text
    assert "The text is the same" in client.get(url, {"to": "draft"}).text


def test_markdown_export_turns_evidence_into_tables(manual, owner, signed_in):
    text = signed_in(owner).get(reverse("revision-md", args=[submit(manual, owner).id])).text
    assert "| block 32 → 64 | measured | 2.00× |" in text
    assert "::evidence" not in text and text.endswith("In review.\n")

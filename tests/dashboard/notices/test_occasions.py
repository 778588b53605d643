import pytest

from dashboard.jobs import queue
from dashboard.jobs.models import Job
from dashboard.manuals import review
from dashboard.notices.models import Mailbox, Topic, Webhook
from dashboard.runs.intake import reanalyse
from dashboard.teams import members
from dashboard.teams.models import Role
from tests.conftest import member
from tests.manuals import TIMES, approved_manual, log, submit
from tests.page_forms import form_on


@pytest.fixture
def third(team):
    return member("third", team, Role.EDITOR)


@pytest.fixture
def mailed(relay, run_jobs, owner, teammate, third, viewer, stranger):
    """Everyone has a mailbox. mailed() is who got mail since it was last asked."""
    for user in (owner, teammate, third, viewer, stranger):
        Mailbox.objects.create(user=user, address=f"{user}@example.test", topics=Topic.values)

    def since():
        run_jobs()
        mails, relay.mails = relay.mails, []
        return sorted(address.partition("@")[0] for addresses, _ in mails for address in addresses)

    return since


def comment(manual, author, text="Sure?"):
    manual.comments.create(team=manual.team, revision=manual.revisions.first(), author=author, section="Why", text=text)


def test_each_step_of_a_review_reaches_the_chat_and_those_whom_it_concerns(
    manual, owner, teammate, third, chat, webhook, mailed
):
    revision = review.submit(manual, manual.version, owner, reviewers=[teammate])
    assert mailed() == ["teammate"]
    review.ask(revision, owner, [])
    assert mailed() == ["teammate", "third"]
    comment(manual, third)
    assert mailed() == ["owner"]
    comment(manual, owner)
    assert mailed() == ["third"]
    review.request_changes(revision, teammate, "More.")
    review.approve(revision, third)
    assert mailed() == ["owner", "owner"]
    assert [line.removeprefix("Retrotune, Kernels: ").replace(f"“{manual}”", "it") for line in chat.lines] == [
        "owner asks teammate to review it, revision 1.",
        "owner asks for a review of it, revision 1.",
        "third commented on it.",
        "owner commented on it.",
        "teammate requested changes to it, revision 1.",
        "third approved it, revision 1.",
    ]


def test_a_stale_manual_is_told_of_once_and_to_the_owners_if_its_author_left(
    manual, owner, teammate, third, make_run, chat, webhook, mailed
):
    revision = approved_manual(manual.source.run, teammate, third)
    members.remove(teammate.memberships.get(), owner)
    mailed()
    chat.posts.clear()
    reanalyse(make_run(log(TIMES | {(64, 2): 90}), title="Rerun"))
    assert mailed() == ["owner"]
    assert chat.lines == [
        f"Retrotune, Kernels: The manual “{revision.title}” is out of date: the run “Rerun” disagrees with it."
    ]


def test_a_failed_job_reaches_the_runs_author(make_run, chat, webhook, mailed):
    make_run(("empty.csv", ""))
    assert mailed() == ["owner"]
    assert chat.lines == ["Retrotune, Kernels: The analysis of “empty” did not finish."]


def test_so_does_a_job_whose_worker_was_lost(manual, chat, webhook, mailed):
    Job.objects.filter(kind="analyse_run").update(state="running", attempt=queue.MAX_ATTEMPTS)
    queue.sweep(all_workers_lost=True)
    assert mailed() == ["owner"] and "The worker stopped twice" in chat.posts[0][1]["message"]


def test_nothing_is_sent_unless_it_was_asked_for(manual, owner, teammate, stranger, chat, webhook):
    Webhook.objects.update(topics=[Topic.STALE])
    Webhook.objects.create(team=stranger.memberships.get().team, address=webhook.address, topics=Topic.values)
    review.approve(submit(manual, owner), teammate)
    assert not Job.objects.filter(kind="send_notice").exists()


def test_someone_who_has_left_gets_no_mail_that_was_waiting(manual, owner, teammate, mailed):
    submit(manual, owner)
    members.remove(teammate.memberships.get(), owner)
    assert mailed() == ["third"]


def test_users_text_stays_text_in_mail(manual, owner, teammate, relay, run_jobs):
    Mailbox.objects.create(user=owner, address="owner@example.test", topics=Topic.values)
    manual.title = "卷积\r\nBcc: other@example.test"
    comment(manual, teammate, "<b>bold</b>")
    run_jobs()
    [(addresses, mail)] = relay.mails
    assert (addresses, mail["Bcc"], mail.get_content_type()) == (["owner@example.test"], None, "text/plain")
    assert "“卷积 Bcc:" in mail["Subject"] and "<b>bold</b>" in mail.get_content()


def test_a_member_gives_an_address_sees_its_error_and_takes_it_back(viewer, signed_in, relay, run_jobs):
    client, relay.answer = signed_in(viewer), "550 No such user"

    def save(address, **more):
        return form_on(client, "/team/notices/", "notices-mail").send(client, **{"mail-address": address}, **more)

    assert "does not send mail to other.test" in save("a@other.test").text
    save("a@example.test", test="")
    run_jobs()
    assert "No such user" in client.get("/team/notices/").text and len(relay.mails) == 1
    save("")
    assert not Mailbox.objects.exists()


def test_without_a_relay_no_address_is_taken(viewer, signed_in):
    page = signed_in(viewer).post("/team/notices/mail/", {"mail-address": "a@example.test", "mail-topics": "stale"})
    assert "This server sends no mail" in page.text and not Mailbox.objects.exists()

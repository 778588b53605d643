"""What is worth a notice, and whom it concerns."""

from typing import Any

from django.urls import reverse

from attribution.records.messages import Message, variant
from dashboard.jobs.models import Job
from dashboard.manuals.models import Comment, Contradiction
from dashboard.manuals.roles import ManualRoles, writers_of_draft
from dashboard.notices.delivery import KIND, announce
from dashboard.notices.models import Topic
from dashboard.notices.notice import Notice
from dashboard.runs.models import Run
from dashboard.teams.access import IN_TEAM
from dashboard.teams.models import User

Kind = Comment.Kind
TOPICS = {
    Kind.SUBMITTED: Topic.REVIEW_REQUEST,
    Kind.ASKED: Topic.REVIEW_REQUEST,
    Kind.CHECKED: Topic.REVIEW_REQUEST,
    Kind.REMARK: Topic.COMMENT,
    Kind.CHANGES_REQUESTED: Topic.COMMENT,
    Kind.APPROVED: Topic.APPROVAL,
}


def on_comment(instance: Comment, created: bool, raw: bool, **extra: Any) -> None:
    """Every step of a review leaves a comment."""
    if not created or raw:
        return
    comment, topic = instance, TOPICS[Kind(instance.kind)]
    page = comment.revision.get_absolute_url() if comment.revision else reverse("draft", args=[comment.manual_id])
    path = page if topic != Topic.COMMENT else f"{page}#comment-{comment.id}"
    notice = Notice(comment.team.name, _headline(comment), path, Message.literal(comment.text))
    announce(comment.team, topic, notice, [user for user in _concerned(comment, topic) if user != comment.author])


def on_stale(contradiction: Contradiction, **extra: Any) -> None:
    revision, team = contradiction.revision, contradiction.team
    headline = Message("notice.stale", title=revision.title, run=contradiction.report.title)
    notice = Notice(team.name, headline, revision.get_absolute_url(), contradiction.text)
    announce(team, Topic.STALE, notice, ManualRoles(team.id).keepers(revision.author))


def on_failed_job(job: Job, **extra: Any) -> None:
    if job.kind == KIND:
        return  # or each failed notice would ask for another
    run = Run.objects.filter(id=job.subject).first()
    headline = Message("notice.run_failed", title=run.title) if run else Message("notice.job_failed")
    path = run.get_absolute_url() if run else reverse("runs", query={IN_TEAM: job.team_id})
    people = ManualRoles(job.team_id).keepers(run.author if run else None)
    announce(job.team, Topic.FAILED_JOB, Notice(job.team.name, headline, path, job.error), people)


def _headline(comment: Comment) -> Message:
    revision, by = comment.revision, str(comment.author)
    if revision is None or comment.kind == Kind.REMARK:
        return Message("notice.remark", by=by, title=comment.manual.title)
    about = {"by": by, "title": revision.title, "number": revision.number}
    if comment.kind not in (Kind.SUBMITTED, Kind.ASKED):
        return Message(f"notice.{comment.kind}", **about)
    names = sorted(map(str, revision.reviewers.all()))
    return Message(variant("notice.review_request", named=names), reviewers=names, **about)


def _concerned(comment: Comment, topic: Topic) -> list[User]:
    roles, manual, revision = ManualRoles(comment.team_id), comment.manual, comment.revision
    if revision and topic == Topic.REVIEW_REQUEST:
        return roles.awaited(revision)
    if revision and comment.kind != Kind.REMARK:
        return [*roles.keepers(revision.author), *revision.writers.all()]
    thread = manual.comments.filter(kind=Kind.REMARK, section=comment.section, resolved=False)
    writers = revision.writers.all() if revision else writers_of_draft(manual)
    keepers = roles.keepers(revision.author if revision else manual.last_writer)
    return [*keepers, *writers, *User.objects.filter(id__in=thread.values("author"))]

"""What waits for one person."""

from dataclasses import dataclass
from datetime import datetime

from django.urls import reverse

from dashboard.manuals.models import Comment, Manual, Revision
from dashboard.teams.models import Membership, Role

State = Revision.State


@dataclass(frozen=True)
class Task:
    action: str
    title: str
    reason: str
    url: str
    since: datetime


def tasks_of(member: Membership) -> list[Task]:
    if member.role < Role.EDITOR:
        return []
    return [*_reviews(member), *_own_revisions(member), *_remarks(member), *_drafts(member)]


def _reviews(member: Membership) -> list[Task]:
    waiting = Revision.objects.filter(team=member.team, state=State.IN_REVIEW).select_related("author")
    if member.team.memberships.count() > 1:
        waiting = waiting.exclude(author=member.user_id)
    return [_task("Review", one, f"Revision {one.number}, by {one.author}") for one in waiting.order_by("created")]


def _own_revisions(member: Membership) -> list[Task]:
    own = Revision.objects.filter(team=member.team, author=member.user_id)
    stale = own.filter(state=State.APPROVED, contradictions__dismissed=False).distinct()
    return [
        *(_task("Revise", one, "Changes were requested") for one in own.filter(state=State.CHANGES_REQUESTED)),
        *(_task("Update", one, "A newer run contradicts it") for one in stale),
    ]


def _remarks(member: Membership) -> list[Task]:
    """Open remarks by others; where changes were requested, the manual is listed already."""
    remarks = (
        Comment.objects.filter(team=member.team, kind=Comment.Kind.REMARK, resolved=False)
        .filter(manual__last_writer=member.user_id)
        .exclude(author=member.user_id)
        .exclude(manual__latest__state=State.CHANGES_REQUESTED)
    )
    newest = {remark.manual: remark for remark in remarks.select_related("manual", "author")}
    return [
        Task("Answer", manual.title, f"{remark.author} commented", manual.get_absolute_url(), remark.created)
        for manual, remark in newest.items()
    ]


def _drafts(member: Membership) -> list[Task]:
    own = Manual.objects.filter(team=member.team, writers=member.user_id).exclude(latest__state=State.CHANGES_REQUESTED)
    return [
        Task("Finish", manual.title, "Not submitted yet", reverse("draft", args=[manual.id]), manual.updated)
        for manual in own.select_related("latest")
        if manual.has_unsubmitted_changes
    ]


def _task(action: str, revision: Revision, reason: str) -> Task:
    return Task(action, revision.title, reason, revision.get_absolute_url(), revision.created)

"""What waits for one person."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext, pgettext

from dashboard.manuals.models import Comment, Manual, Revision
from dashboard.manuals.roles import ManualRoles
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
    roles = ManualRoles(member.team_id)
    return [*_reviews(member, roles), *_own_revisions(member, roles), *_remarks(member), *_drafts(member)]


def _reviews(member: Membership, roles: ManualRoles) -> list[Task]:
    waiting = _revisions(member).filter(state=State.IN_REVIEW).prefetch_related("writers", "reviewers")
    mine = [one for one in waiting if member.user in roles.awaited(one)]
    reason = gettext("Revision %(number)s, by %(name)s")
    return [
        _task(pgettext("inbox", "Review"), one, reason % {"number": one.number, "name": one.author}) for one in mine
    ]


def _own_revisions(member: Membership, roles: ManualRoles) -> list[Task]:
    returned = _revisions(member).filter(state=State.CHANGES_REQUESTED)
    stale = _revisions(member).filter(state=State.APPROVED, contradictions__dismissed=False).distinct()
    return [
        _task(action, one, reason)
        for action, found, reason in [
            (gettext("Edit the draft"), returned, gettext("Changes were requested")),
            (pgettext("inbox", "Update"), stale, gettext("Out of date: a newer run disagrees with it")),
        ]
        for one in found
        if member.user in roles.keepers(one.author)
    ]


def _revisions(member: Membership) -> QuerySet[Revision]:
    revisions = Revision.objects.filter(team=member.team_id).defer("text", "plain_text", "search_text")
    return revisions.select_related("author").order_by("created")


def _remarks(member: Membership) -> list[Task]:
    """Open remarks by others; where changes were requested, the manual is listed already."""
    remarks = (
        Comment.objects.filter(team=member.team, kind=Comment.Kind.REMARK, resolved=False)
        .filter(manual__last_writer=member.user_id)
        .exclude(author=member.user_id)
        .exclude(manual__latest__state=State.CHANGES_REQUESTED)
    )
    newest = {remark.manual: remark for remark in remarks.select_related("manual", "author")}
    action, reason = gettext("Reply"), gettext("%(name)s commented")
    return [
        Task(action, manual.title, reason % {"name": remark.author}, manual.get_absolute_url(), remark.created)
        for manual, remark in newest.items()
    ]


def _drafts(member: Membership) -> list[Task]:
    own = Manual.objects.filter(team=member.team, writers=member.user_id).exclude(latest__state=State.CHANGES_REQUESTED)
    action, reason = pgettext("inbox", "Finish"), gettext("Not submitted yet")
    return [
        Task(action, manual.title, reason, reverse("draft", args=[manual.id]), manual.updated)
        for manual in own.select_related("latest")
        if manual.has_unsubmitted_changes
    ]


def _task(action: str, revision: Revision, reason: str) -> Task:
    return Task(action, revision.title, reason, revision.get_absolute_url(), revision.created)

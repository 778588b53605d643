"""Who reviews a revision, and who looks after it."""

from collections.abc import Collection
from functools import cached_property
from uuid import UUID

from django.db.models import Q

from dashboard.manuals.models import Comment, Manual, Revision
from dashboard.teams.models import Membership, Role, User


class ManualRoles:
    """Reads the team's members once, for any number of its revisions."""

    def __init__(self, team_id: UUID) -> None:
        members = Membership.objects.filter(team=team_id).select_related("user").order_by("user__username")
        self._roles = {member.user: member.role for member in members}

    @cached_property
    def editors(self) -> list[User]:
        return [user for user, role in self._roles.items() if role >= Role.EDITOR]

    def independent_of(self, writers: Collection[User]) -> list[User]:
        return [user for user in self.editors if user not in writers]

    def is_joint(self, revision: Revision) -> bool:
        """Every editor wrote some of it. Then two of them approve, each the part that they did not write."""
        return len(self.editors) > 1 and not self.independent_of(revision.writers.all())

    def approvers(self, revision: Revision) -> list[User]:
        if len(self._roles) == 1:
            return self.editors
        if self.is_joint(revision):
            done = self.checkers(revision)
            return [user for user in self.editors if user not in done]
        return self.independent_of(revision.writers.all())

    def checkers(self, revision: Revision) -> list[User]:
        """The writers who have approved the others' part."""
        checks = Comment.objects.filter(revision=revision, kind=Comment.Kind.CHECKED)
        return list(User.objects.filter(id__in=checks.values("author")))

    def awaited(self, revision: Revision) -> list[User]:
        """Those whom the author picked. If there are none, or all have left, anyone who may approve."""
        approvers = self.approvers(revision)
        return [user for user in approvers if user in revision.reviewers.all()] or approvers

    def keepers(self, author: User | None) -> list[User]:
        """The work of someone who has left, or can no longer edit, goes to the owners."""
        if author and author in self.editors:
            return [author]
        return [user for user, role in self._roles.items() if role == Role.OWNER]


def writers_of_draft(manual: Manual) -> set[User]:
    """Of all that is new since the last approval: what was submitted without being approved, and what came after."""
    undecided = manual.revisions.filter(state__in=Revision.UNDECIDED)
    return set(User.objects.filter(Q(id__in=manual.writers.all()) | Q(id__in=undecided.values("writers"))))

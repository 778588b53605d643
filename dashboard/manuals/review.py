"""Draft, in review, approved, superseded: the steps of a review and who may take them."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from attribution.records.messages import Message, say
from attribution.text.strings import folded
from dashboard.manuals import staleness
from dashboard.manuals.citations import current_reports
from dashboard.manuals.editing import locked
from dashboard.manuals.evidence import find_evidence
from dashboard.manuals.markup import Document
from dashboard.manuals.merging import has_conflicts
from dashboard.manuals.models import Citation, Comment, Manual, Revision
from dashboard.manuals.roles import ManualRoles, writers_of_draft
from dashboard.runs.models import Report
from dashboard.teams import audit
from dashboard.teams.models import User

State = Revision.State


class Refusal(Exception):
    """Its text says what to do instead."""


@transaction.atomic
def submit(manual: Manual, version: int, by: User, note: str = "", reviewers: Collection[User] = ()) -> Revision:
    """Freezes the draft, if it is still the `version` that the submitter read."""
    manual = locked(manual)
    document = Document(manual.draft)
    reports = current_reports(manual.team_id, document.references)
    _check_submittable(manual, version, document, reports)
    writers = writers_of_draft(manual) or {by}
    _check_reviewers(manual, writers, reviewers)
    manual.revisions.filter(state__in=Revision.UNDECIDED).update(state=State.SUPERSEDED)
    revision = manual.latest = _freeze(manual, document, by if by in writers else manual.last_writer or by)
    manual.save()
    manual.writers.clear()
    revision.writers.set(writers)
    revision.reviewers.set(reviewers)
    Citation.objects.bulk_create(Citation(revision=revision, named=name, report=one) for name, one in reports.items())
    _note(revision, Comment.Kind.SUBMITTED, by, note)
    return revision


@transaction.atomic
def ask(revision: Revision, by: User, reviewers: Collection[User]) -> None:
    _check_reviewers(_undecided(revision), revision.writers.all(), reviewers)
    if set(reviewers) != set(revision.reviewers.all()):
        revision.reviewers.set(reviewers)
        _note(revision, Comment.Kind.ASKED, by, "")


@transaction.atomic
def approve(revision: Revision, by: User, note: str = "") -> None:
    manual, roles = _undecided(revision), ManualRoles(revision.team_id)
    if by not in roles.approvers(revision):
        raise Refusal(say("review.checked_already" if roles.is_joint(revision) else "review.own_text"))
    if roles.is_joint(revision) and not roles.checkers(revision):
        _note(revision, Comment.Kind.CHECKED, by, note)
        return
    manual.revisions.filter(state=State.APPROVED).update(state=State.SUPERSEDED)
    manual.revisions.filter(id=revision.id).update(state=State.APPROVED, approver=by, approved=timezone.now())
    _note(revision, Comment.Kind.APPROVED, by, note)
    audit.record(revision.team, by, Message("activity.approved", name=revision.title, number=revision.number))
    staleness.ask_for_check(revision)


@transaction.atomic
def request_changes(revision: Revision, by: User, note: str = "") -> None:
    manual = _undecided(revision)
    if not (note or manual.comments.filter(kind=Comment.Kind.REMARK, resolved=False).exists()):
        raise Refusal(say("review.no_request"))
    manual.revisions.filter(id=revision.id).update(state=State.CHANGES_REQUESTED)
    _note(revision, Comment.Kind.CHANGES_REQUESTED, by, note)


def is_submitted(manual: Manual, reports: dict[UUID, Report]) -> bool:
    """Whether the latest revision holds this very draft, with this very evidence."""
    return manual.latest is not None and not manual.has_unsubmitted_changes and manual.latest.reports == reports


def _check_submittable(manual: Manual, version: int, document: Document, reports: dict[UUID, Report]) -> None:
    if version != manual.version:
        raise Refusal(say("review.changed_meanwhile", name=str(manual.last_writer)))
    if has_conflicts(manual.draft):
        raise Refusal(say("review.conflict"))
    if any(find_evidence(reference, reports) is None for reference in document.references):
        raise Refusal(say("review.evidence_gone"))
    if is_submitted(manual, reports):
        raise Refusal(say("review.unchanged"))


def _check_reviewers(manual: Manual, writers: Collection[User], reviewers: Collection[User]) -> None:
    independent = ManualRoles(manual.team_id).independent_of(writers)
    for user in reviewers:
        if user not in independent:
            raise Refusal(say("review.not_a_reviewer", name=str(user)))


def _freeze(manual: Manual, document: Document, author: User) -> Revision:
    plain_text = document.plain_text
    return manual.revisions.create(
        team_id=manual.team_id,
        number=manual.latest.number + 1 if manual.latest else 1,
        version=manual.version,
        title=manual.title,
        operator=manual.operator,
        device=manual.device,
        text=manual.draft,
        plain_text=plain_text,
        search_text=folded("\n".join([manual.title, manual.operator, manual.device, plain_text])),
        source_id=manual.source_id,
        author=author,
    )


def _undecided(revision: Revision) -> Manual:
    manual = locked(revision.manual)
    if not manual.revisions.filter(id=revision.id, state__in=Revision.UNDECIDED).exists():
        raise Refusal(say("review.decided"))
    return manual


def _note(revision: Revision, kind: Comment.Kind, by: User, text: str) -> None:
    revision.manual.comments.create(team_id=revision.team_id, revision=revision, kind=kind, author=by, text=text)

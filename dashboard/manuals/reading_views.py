"""Reading a manual: its draft, its revisions, the differences between them, and their exports."""

from collections import defaultdict
from typing import Any
from uuid import UUID

from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from dashboard.manuals import review
from dashboard.manuals.diff import hunks
from dashboard.manuals.markup import comment_html
from dashboard.manuals.merging import has_conflicts
from dashboard.manuals.models import Comment, Manual, Revision
from dashboard.manuals.rendering import Text, evidence_file
from dashboard.manuals.roles import ManualRoles, writers_of_draft
from dashboard.runs.models import Report
from dashboard.teams.access import fetch, may, user_of
from dashboard.teams.models import Role

EVIDENCE_URL = "/manuals/evidence/"


def newest(request: HttpRequest, manual_id: UUID) -> HttpResponse:
    manual = fetch(request, Manual, manual_id)
    return (
        redirect("draft", manual.id) if manual.has_unsubmitted_changes or not manual.latest else redirect(manual.latest)
    )


def draft(request: HttpRequest, manual_id: UUID) -> HttpResponse:
    manual = fetch(request, Manual, manual_id)
    text, source = Text.of_draft(manual), manual.source
    current = source.run.current_report if source else None
    context = {
        "is_submitted": review.is_submitted(manual, text.reports),
        "has_conflicts": has_conflicts(manual.draft),
        "candidates": ManualRoles(manual.team_id).independent_of(writers_of_draft(manual) or {user_of(request)}),
        "picked": manual.latest.reviewers.all() if manual.latest else [],
        "newer_report": current if current != source else None,
    }
    return render(request, "manuals/draft.html", _page(request, manual, text) | context)


def revision(request: HttpRequest, revision_id: UUID) -> HttpResponse:
    shown = fetch(request, Revision.objects.select_related("manual", "author", "approver"), revision_id)
    standing = shown.contradictions.filter(dismissed=False).select_related("report")
    context: dict[str, Any] = {
        "revision": shown,
        "contradictions": standing if shown.is_stale else [],
    }
    context |= _review(request, shown) if shown.state in Revision.UNDECIDED else {}
    return render(request, "manuals/revision.html", _page(request, shown.manual, Text.of_revision(shown)) | context)


def changes(request: HttpRequest, manual_id: UUID) -> HttpResponse:
    """?to= is a revision's number or "draft"; ?from= is by default the revision before it."""
    manual = fetch(request, Manual, manual_id)
    revisions = {str(one.number): one for one in manual.revisions.defer("plain_text", "search_text")}
    new = revisions.get(request.GET.get("to", ""))
    before = (one for one in revisions.values() if new is None or one.number < new.number)
    old = revisions.get(request.GET.get("from", "")) or next(before, None)
    now, then = (Text.of_revision(new) if new else Text.of_draft(manual)).reports, old.reports if old else {}
    context = {
        "manual": manual,
        "revisions": revisions.values(),
        "old": old,
        "new": new,
        "hunks": hunks(old.text if old else manual.generated, new.text if new else manual.draft),
        "moved": [(then[name], report) for name, report in now.items() if then.get(name, report) != report],
    }
    return render(request, "manuals/changes.html", context)


def export_draft(request: HttpRequest, manual_id: UUID, extension: str) -> HttpResponse:
    return Text.of_draft(fetch(request, Manual, manual_id)).export(extension)


def export_revision(request: HttpRequest, revision_id: UUID, extension: str) -> HttpResponse:
    return Text.of_revision(fetch(request, Revision, revision_id)).export(extension)


def evidence(request: HttpRequest, report_id: UUID, kind: str, part: str, extension: str) -> HttpResponse:
    return evidence_file(request, fetch(request, Report, report_id), kind, part, extension)


def _review(request: HttpRequest, shown: Revision) -> dict[str, Any]:
    prefetch_related_objects([shown], "writers", "reviewers")
    roles = ManualRoles(shown.team_id)
    return {
        "undecided": True,
        "may_approve": request.user in roles.approvers(shown),
        "is_joint": roles.is_joint(shown),
        "awaited": roles.awaited(shown),
        "candidates": roles.independent_of(shown.writers.all()),
        "picked": shown.reviewers.all(),
    }


def _page(request: HttpRequest, manual: Manual, text: Text) -> dict[str, Any]:
    sections = text.sections(EVIDENCE_URL, linked=True)
    headings = {section["heading"] for section in sections}
    remarks: dict[str, list[dict[str, Any]]] = defaultdict(list)
    discussion: list[dict[str, Any]] = []
    for comment in manual.comments.select_related("author", "revision"):
        entry = {"comment": comment, "html": comment_html(comment.text)}
        has_place = comment.section and comment.section in headings and _belongs_beside(comment, text.revision)
        (remarks[comment.section] if has_place else discussion).append(entry)
    return {
        "manual": manual,
        "text": text,
        "sections": [section | {"remarks": remarks.pop(section["heading"], [])} for section in sections],
        "discussion": discussion,
        "revisions": manual.revisions.defer("text", "plain_text", "search_text").prefetch_related("contradictions"),
        "open_remarks": manual.comments.filter(kind=Comment.Kind.REMARK, resolved=False).count(),
        "can_edit": may(request, manual, Role.EDITOR),
        "can_delete": may(request, manual, Role.OWNER) or manual.is_own_first_draft(user_of(request)),
    }


def _belongs_beside(comment: Comment, shown: Revision | None) -> bool:
    """A remark stays beside its section until it is resolved; then only in the revision that it was about."""
    return not comment.resolved or comment.revision == shown

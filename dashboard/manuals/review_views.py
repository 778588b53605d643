"""The steps of a review."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from attribution.records.messages import Message, say
from dashboard.manuals import review
from dashboard.manuals.forms import CommentForm, NoteForm, ReviewersForm, SubmitForm
from dashboard.manuals.models import Comment, Contradiction, Manual, Revision
from dashboard.teams import audit
from dashboard.teams.access import fetch, user_of
from dashboard.teams.models import Role


@require_POST
def submit(request: HttpRequest, manual_id: UUID) -> HttpResponse:
    manual = fetch(request, Manual, manual_id, Role.EDITOR)
    try:
        return redirect(
            review.submit(manual, by=user_of(request), **_cleaned(SubmitForm(request.POST, manual.team_id)))
        )
    except review.Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("draft", manual.id)


@require_POST
def decide(request: HttpRequest, revision_id: UUID, approve: bool) -> HttpResponse:
    revision = fetch(request, Revision, revision_id, Role.EDITOR)
    step = review.approve if approve else review.request_changes
    try:
        step(revision, user_of(request), **_cleaned(NoteForm(request.POST)))
    except review.Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect(revision)


@require_POST
def pick_reviewers(request: HttpRequest, revision_id: UUID) -> HttpResponse:
    revision = fetch(request, Revision, revision_id, Role.EDITOR)
    try:
        review.ask(revision, user_of(request), **_cleaned(ReviewersForm(request.POST, revision.team_id)))
    except review.Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect(revision)


@require_POST
def comment(request: HttpRequest, manual_id: UUID) -> HttpResponse:
    manual, form = fetch(request, Manual, manual_id, Role.EDITOR), CommentForm(request.POST)
    if not form.is_valid():
        messages.error(request, gettext("A comment must have 1 to 10,000 characters."))
        return redirect(manual)
    fields = form.cleaned_data
    fields["revision"] = fields["revision"] and get_object_or_404(manual.revisions, id=fields["revision"])
    return _back_to(request, manual.comments.create(team=manual.team, author=user_of(request), **fields))


@require_POST
def resolve(request: HttpRequest, comment_id: UUID) -> HttpResponse:
    remark = fetch(request, Comment.objects.filter(kind=Comment.Kind.REMARK), comment_id, Role.EDITOR)
    remark.resolved = "reopen" not in request.POST
    remark.save()
    return _back_to(request, remark)


@require_POST
def dismiss(request: HttpRequest, contradiction_id: UUID) -> HttpResponse:
    found = fetch(request, Contradiction, contradiction_id, Role.EDITOR)
    found.dismissed = True
    found.save()
    audit.record(
        found.team,
        user_of(request),
        Message("activity.dismissed", run=str(found.report), name=found.revision.title, number=found.revision.number),
    )
    return redirect(found.revision)


def _back_to(request: HttpRequest, remark: Comment) -> HttpResponse:
    """The page that the form was on, at the remark."""
    shown = [one for one in remark.manual.revisions.only("id") if str(one.id) == request.POST.get("revision")]
    url = shown[0].get_absolute_url() if shown else reverse("draft", args=[remark.manual_id])
    return redirect(f"{url}#comment-{remark.id}")


def _cleaned(form: forms.Form) -> dict[str, Any]:
    if "reviewers" in form.errors:
        raise review.Refusal(say("review.reviewer_left"))
    if not form.is_valid():
        raise BadRequest
    return form.cleaned_data

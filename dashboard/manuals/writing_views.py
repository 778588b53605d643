"""Drafting, editing and deleting."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from attribution.records.messages import Message
from attribution.text.language import LANGUAGES, language
from dashboard.manuals.drafting import draft_manual, redraft
from dashboard.manuals.editing import save_draft, tidy
from dashboard.manuals.forms import DraftForm
from dashboard.manuals.merging import has_conflicts
from dashboard.manuals.models import Manual
from dashboard.manuals.picker import choices
from dashboard.manuals.reading_views import EVIDENCE_URL
from dashboard.manuals.rendering import Text
from dashboard.runs.models import Report
from dashboard.teams import audit
from dashboard.teams.access import fetch, user_of
from dashboard.teams.models import Role


@require_POST
def start_draft(request: HttpRequest, report_id: UUID) -> HttpResponse:
    report = fetch(request, Report, report_id, Role.EDITOR)
    picked = request.POST.get("language", language.get())
    if picked not in LANGUAGES:
        raise BadRequest
    return redirect("draft", draft_manual(report, user_of(request), picked).id)


@require_POST
def draft_again(request: HttpRequest, manual_id: UUID, report_id: UUID) -> HttpResponse:
    manual = fetch(request, Manual, manual_id, Role.EDITOR)
    report = fetch(request, Report.objects.filter(team=manual.team_id), report_id)
    manual = redraft(manual, report, user_of(request))
    if manual.source == report:
        done = gettext("The draft now follows “%(title)s”. Your team’s edits are kept.")
    else:
        done = gettext("The shapes that “%(title)s” ran are up to date. The rest of the draft is kept.")
    messages.success(request, done % {"title": report})
    return _after_saving(manual)


def edit(request: HttpRequest, manual_id: UUID) -> HttpResponse:
    manual = fetch(request, Manual, manual_id, Role.EDITOR)
    form = DraftForm(request.POST or None, initial={"base": manual.draft, "text": manual.draft})
    if form.is_valid():
        base, text = form.cleaned_data["base"], form.cleaned_data["text"]
        saved = save_draft(manual, base, text, user_of(request))
        if saved.draft != tidy(text) and not has_conflicts(saved.draft):
            merged = gettext("%(name)s saved while you were editing. The draft has both edits.")
            messages.info(request, merged % {"name": manual.last_writer})
        return _after_saving(saved)
    context = {"manual": manual, "form": form, "has_conflicts": has_conflicts(manual.draft)}
    return render(request, "manuals/edit.html", context)


@require_POST
def preview(request: HttpRequest, manual_id: UUID) -> HttpResponse:
    manual, form = fetch(request, Manual, manual_id, Role.EDITOR), DraftForm(request.POST)
    if not form.is_valid():
        return render(request, "manuals/_preview.html", {"errors": form.errors.get("text")})
    text = Text.of_draft(manual, tidy(form.cleaned_data["text"]))
    return render(request, "manuals/_preview.html", {"text": text, "sections": text.sections(EVIDENCE_URL)})


def pick_evidence(request: HttpRequest, manual_id: UUID) -> HttpResponse:
    return render(request, "manuals/_picker.html", choices(fetch(request, Manual, manual_id, Role.EDITOR), request.GET))


@require_POST
def delete(request: HttpRequest, manual_id: UUID) -> HttpResponse:
    manual = fetch(request, Manual, manual_id, Role.EDITOR)
    if not manual.is_own_first_draft(user_of(request)):
        fetch(request, Manual, manual_id, Role.OWNER)
    manual.delete()
    audit.record(manual.team, user_of(request), Message("activity.deleted_manual", name=str(manual)))
    done = gettext("Deleted “%(title)s”, with its revisions and share links.")
    messages.success(request, done % {"title": manual})
    return redirect("manuals-all")


def _after_saving(manual: Manual) -> HttpResponse:
    return redirect("manual-edit" if has_conflicts(manual.draft) else "draft", manual.id)

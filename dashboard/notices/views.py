"""The page where owners add the team's webhooks, and each member gives an address for mail."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from attribution.records.messages import Message, say
from dashboard.jobs.models import Job
from dashboard.notices.delivery import KIND, ask_to_send
from dashboard.notices.forms import MailboxForm, WebhookForm
from dashboard.notices.models import Mailbox, Webhook
from dashboard.notices.notice import Notice
from dashboard.teams import audit
from dashboard.teams.access import IN_TEAM, current_team, fetch, memberships, user_of
from dashboard.teams.models import Role, Team

MOST_WEBHOOKS = 10


def page(request: HttpRequest) -> HttpResponse:
    """It takes the form that adds a webhook."""
    if request.method != "POST":
        return _page(request)
    team, form = current_team(request, Role.OWNER), WebhookForm(request.POST, prefix="webhook")
    if Webhook.objects.filter(team=team).count() >= MOST_WEBHOOKS:
        form.add_error(None, say("notice.too_many", count=MOST_WEBHOOKS))
    if not form.is_valid():
        return _page(request, webhook_form=form)
    webhook = Webhook.objects.create(team=team, **form.cleaned_data)
    audit.record(team, user_of(request), Message("activity.added_webhook", host=webhook.host))
    return redirect("notices")


@require_POST
def remove(request: HttpRequest, id: UUID) -> HttpResponse:
    webhook = fetch(request, Webhook, id, Role.OWNER)
    audit.record(webhook.team, user_of(request), Message("activity.removed_webhook", host=webhook.host))
    webhook.delete()
    return redirect("notices")


@require_POST
def test(request: HttpRequest, id: UUID) -> HttpResponse:
    webhook = fetch(request, Webhook, id, Role.OWNER)
    return _send_test(request, webhook.team, webhook.id)


def mail(request: HttpRequest) -> HttpResponse:
    team, user = current_team(request), user_of(request)
    form = _mailbox_form(request, request.POST or None)
    if not form.is_valid():
        return _page(request, mailbox_form=form)
    if not form.cleaned_data["address"]:
        Mailbox.objects.filter(user=user).delete()
        messages.success(request, say("notice.mail_stopped"))
        return redirect("notices")
    mailbox, _ = Mailbox.objects.update_or_create(user=user, defaults=form.cleaned_data)
    messages.success(request, say("notice.mail_saved", address=mailbox.address))
    return _send_test(request, team, mailbox.id) if "test" in request.POST else redirect("notices")


def _send_test(request: HttpRequest, team: Team, destination_id: UUID) -> HttpResponse:
    notice = Notice(
        team.name, Message("notice.test", by=str(request.user)), reverse("notices", query={IN_TEAM: team.id})
    )
    ask_to_send(team.id, destination_id, notice, retries=0)
    return redirect("notices")


def _mailbox_form(request: HttpRequest, data: Any = None) -> MailboxForm:
    stored = Mailbox.objects.filter(user=user_of(request)).values("address", "topics", "language").first()
    return MailboxForm(data, initial=dict(stored or {}), prefix="mail")


def _page(request: HttpRequest, **forms: Any) -> HttpResponse:
    team = current_team(request)
    context = {
        "team": team,
        "is_owner": memberships(request)[team.id].role == Role.OWNER,
        "hosts": settings.NOTICE_HOSTS,
        "has_mail": bool(settings.EMAIL_HOST),
        "webhooks": [_status(team, webhook) for webhook in Webhook.objects.filter(team=team)],
        "mailboxes": [_status(team, mailbox) for mailbox in Mailbox.objects.filter(user=user_of(request))],
        "webhook_form": WebhookForm(prefix="webhook"),
        "mailbox_form": _mailbox_form(request),
    }
    return render(request, "notices/page.html", context | forms)


def _status(team: Team, destination: Webhook | Mailbox) -> dict[str, Any]:
    pending = [Job.State.QUEUED, Job.State.RUNNING]
    jobs = Job.objects.filter(team=team, kind=KIND, subject=destination.id, state__in=pending).order_by("due")
    retries = jobs.filter(payload__is_retry=True)
    return {"destination": destination, "sending": jobs.exclude(id__in=retries).first(), "retry": retries.first()}

"""Making, listing and revoking a team's API tokens."""

from uuid import UUID

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from attribution.records.messages import Message
from dashboard.api.models import ApiToken
from dashboard.teams import audit
from dashboard.teams.access import current_team, fetch, memberships, user_of
from dashboard.teams.models import Membership, Role
from dashboard.teams.tokens import digest, new_token


class TokenForm(forms.Form):
    name = forms.CharField(
        label=gettext_lazy("What it is for"),
        max_length=100,
        help_text=gettext_lazy("Such as the CI job that will hold it."),
    )
    read_only = forms.BooleanField(label=gettext_lazy("Read only"), required=False)


def issue_token(membership: Membership, name: str, read_only: bool = False) -> str:
    """Returns the secret, which is stored nowhere."""
    secret = new_token()
    ApiToken.objects.create(
        team=membership.team, membership=membership, name=name, digest=digest(secret), read_only=read_only
    )
    audit.record(membership.team, membership.user, Message("activity.created_token", name=name))
    return secret


@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    team = current_team(request, Role.EDITOR if request.method == "POST" else Role.VIEWER)
    form, secret = TokenForm(request.POST or None), None
    if form.is_valid():
        form, secret = TokenForm(), issue_token(memberships(request)[team.id], **form.cleaned_data)
    held = ApiToken.objects.filter(team=team).select_related("membership__user").order_by("-created")
    role = memberships(request)[team.id].role
    held = held if role >= Role.EDITOR else held.filter(membership__user=user_of(request))
    context = {"team": team, "form": form, "secret": secret, "tokens": held, "site_url": settings.SITE_URL}
    return render(request, "api/tokens.html", context | {"is_owner": role == Role.OWNER})


@require_POST
def revoke(request: HttpRequest, id: UUID) -> HttpResponse:
    token = fetch(request, ApiToken, id)
    if token.membership.user != request.user:
        fetch(request, ApiToken, id, Role.OWNER)
    token.delete()
    audit.record(token.team, user_of(request), Message("activity.revoked_token", name=str(token)))
    return redirect("api-tokens")

"""Getting in: the first account, invitations, signing in and passwords."""

from typing import Any

from axes.utils import reset as forget_failed_sign_ins
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import LoginView
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from attribution.records.messages import Message, say
from dashboard.teams import audit, links, members, recovery
from dashboard.teams.access import memberships, switch_to, user_of
from dashboard.teams.forms import FirstAccountForm, SignInForm, SignUpForm
from dashboard.teams.links import Purpose
from dashboard.teams.models import Membership, OneTimeLink, Role, Team, User


class SignIn(LoginView):
    template_name = "teams/sign_in.html"
    authentication_form = SignInForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(
            **context, heading=gettext("Sign in"), submit=gettext("Sign in"), unused=not User.objects.exists()
        )


@login_not_required
@never_cache
def setup(request: HttpRequest, token: str) -> HttpResponse:
    link = links.find(Purpose.SETUP, token)
    if link is None or User.objects.exists():
        return _dead_link(
            request, gettext("Sign in if the first account exists. If not, restart the server for a new link.")
        )
    form = FirstAccountForm(request.POST or None)
    if form.is_valid():
        with transaction.atomic():
            links.spend(link)
            user = form.save()
            members.create_team(form.cleaned_data["team"], user)
        return _enter(request, user)
    intro = gettext("Create the first account. You will own the team, and can invite others.")
    page = {
        "heading": gettext("Welcome to Retrotune"),
        "intro": intro,
        "submit": gettext("Create account"),
        "form": form,
    }
    return render(request, "site/form_page.html", page)


@login_not_required
@never_cache
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    link = links.find(Purpose.INVITATION, token)
    if link is None or link.team is None:
        return _dead_link(request, gettext("Ask an owner of the team for a new invitation."))
    if link.team.id in memberships(request):
        messages.info(request, say("team.joined_already", team=str(link.team)))
        return redirect("runs")
    form = None if request.user.is_authenticated else SignUpForm(request.POST or None)
    if request.method == "POST" and (form is None or form.is_valid()):
        with transaction.atomic():
            user = form.save() if form else user_of(request)
            _join(link, link.team, user)
        response = _enter(request, user)
        switch_to(request, link.team)
        return response
    intro = say("team.invited", by=str(link.issuer), role=_role_of(link).word)
    page = {"heading": gettext("Join %(team)s") % {"team": link.team}, "intro": intro, "form": form or ""}
    return render(
        request, "teams/join.html", page | {"submit": gettext("Create account and join") if form else gettext("Join")}
    )


@login_not_required
@never_cache
def recover(request: HttpRequest, token: str) -> HttpResponse:
    link = links.find(Purpose.RECOVERY, token)
    if link is None or link.account is None or not recovery.still_allowed(link):
        return _dead_link(request, gettext("Ask an owner of your team, or the server's administrator, for a new one."))
    form = SetPasswordForm(link.account, request.POST or None)
    if form.is_valid():
        with transaction.atomic():
            links.spend(link)
            form.save()
        forget_failed_sign_ins(username=link.account.username)
        messages.success(request, gettext("Your password is changed."))
        return _enter(request, link.account)
    page = {
        "heading": gettext("New password for %(name)s") % {"name": link.account},
        "submit": gettext("Set password"),
        "form": form,
    }
    return render(request, "site/form_page.html", page)


def change_password(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form = PasswordChangeForm(user, request.POST or None)
    if form.is_valid():
        form.save()
        user.recovery_links.all().delete()
        update_session_auth_hash(request, user)
        messages.success(request, gettext("Your password is changed, and your other browsers are signed out."))
        return redirect("runs")
    return render(request, "site/form_page.html", {"heading": gettext("Change password"), "form": form})


@never_cache
def signed_in(request: HttpRequest) -> HttpResponse:
    """Asked by forms.js before it leaves a page with typed text."""
    return JsonResponse({"user": request.user.pk})


@require_POST
def dismiss_removals(request: HttpRequest) -> HttpResponse:
    user_of(request).removals.all().delete()
    return redirect("runs")


def _join(link: OneTimeLink, team: Team, user: User) -> None:
    links.spend(link)
    role = _role_of(link)
    Membership.objects.create(team=team, user=user, role=role)
    user.removals.filter(team=team).delete()
    audit.record(team, user, Message("activity.joined", role=role.word, by=str(link.issuer)))


def _role_of(link: OneTimeLink) -> Role:
    return Role(link.role or Role.VIEWER)


def _enter(request: HttpRequest, user: User) -> HttpResponse:
    login(request, user, "django.contrib.auth.backends.ModelBackend")
    return redirect("runs")


def _dead_link(request: HttpRequest, advice: str) -> HttpResponse:
    return render(request, "teams/dead_link.html", {"advice": advice}, status=404)

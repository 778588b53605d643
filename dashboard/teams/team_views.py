"""The team's page and its record."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from attribution.records.messages import Message, say, variant
from dashboard.teams import audit, links, members, recovery
from dashboard.teams.access import current_team, fetch_team, memberships, switch_to, user_of
from dashboard.teams.forms import InvitationForm, RoleForm, TeamForm
from dashboard.teams.models import Event, Membership, Role


def team_page(request: HttpRequest) -> HttpResponse:
    team = current_team(request)
    page = {
        "team": team,
        "members": team.memberships.select_related("user").order_by("-role", "user__username"),
        "invitations": team.invitations.filter(expires__gt=timezone.now()).select_related("issuer").order_by("created"),
        "is_owner": memberships(request)[team.id].role == Role.OWNER,
        "roles": Role.choices,
        "invitation_form": InvitationForm(),
        "team_form": TeamForm(instance=team),
    }
    return render(request, "teams/team.html", page)


def activity(request: HttpRequest) -> HttpResponse:
    team = current_team(request)
    events = Event.objects.filter(team=team).order_by("-created")
    words = request.GET.get("q", "").casefold().split()[:10]
    # Searched as it reads in the reader's language, which the database does not hold.
    found = [event for event in events if all(word in str(event).casefold() for word in words)] if words else events
    page = Paginator(found, 50).get_page(request.GET.get("page"))
    return render(request, "teams/activity.html", {"team": team, "page": page})


def new_team(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if not (memberships(request) or user.is_superuser):  # or a removed member could go on inviting people
        raise PermissionDenied(
            gettext("Only a member of a team can create another team. Ask an owner for an invitation link.")
        )
    form = TeamForm(request.POST or None)
    if form.is_valid():
        switch_to(request, members.create_team(form.cleaned_data["name"], user))
        return redirect("team")
    intro = gettext("A team has its own runs, operators and manuals. Nothing is shared between teams.")
    page = {"heading": gettext("New team"), "intro": intro, "submit": gettext("Create team"), "form": form}
    return render(request, "site/form_page.html", page)


@require_POST
def switch(request: HttpRequest, team_id: UUID) -> HttpResponse:
    switch_to(request, fetch_team(request, team_id))
    return redirect("runs")


@require_POST
def rename(request: HttpRequest, team_id: UUID) -> HttpResponse:
    form = TeamForm(request.POST, instance=fetch_team(request, team_id, Role.OWNER))
    if form.is_valid():
        audit.record(form.save(), user_of(request), Message("activity.renamed_team", name=str(form.instance)))
    else:
        messages.error(request, gettext("A team's name has 1 to 100 characters."))
    return redirect("team")


@require_POST
@never_cache
def invite(request: HttpRequest, team_id: UUID) -> HttpResponse:
    team, form = fetch_team(request, team_id, Role.OWNER), InvitationForm(request.POST)
    if not form.is_valid():
        raise BadRequest
    role, note = form.cleaned_data["role"].word, form.cleaned_data["note"]
    link = links.issue(links.Purpose.INVITATION, team=team, issuer=user_of(request), **form.cleaned_data)
    audit.record(team, user_of(request), Message(variant("activity.invited", noted=note), note=note, role=role))
    intro = say("team.invitation_link", team=str(team), role=role)
    return render(request, "teams/new_link.html", {"heading": gettext("Invitation link"), "intro": intro, "link": link})


@require_POST
def withdraw_invitation(request: HttpRequest, team_id: UUID, invitation_id: UUID) -> HttpResponse:
    team = fetch_team(request, team_id, Role.OWNER)
    invitation = get_object_or_404(team.invitations, id=invitation_id)
    invitation.delete()
    audit.record(
        team, user_of(request), Message(variant("activity.withdrew", noted=invitation.note), note=invitation.note)
    )
    return redirect("team")


@require_POST
def change_role(request: HttpRequest, team_id: UUID, user_id: UUID) -> HttpResponse:
    membership, form = _member(request, team_id, user_id, Role.OWNER), RoleForm(request.POST)
    if not form.is_valid():
        raise BadRequest
    try:
        members.change_role(membership, form.cleaned_data["role"], user_of(request))
        messages.success(request, say("team.has_role", name=str(membership.user), role=form.cleaned_data["role"].word))
    except members.LastOwner as refusal:
        messages.error(request, str(refusal))
    return redirect("team")


@require_POST
def remove_member(request: HttpRequest, team_id: UUID, user_id: UUID) -> HttpResponse:
    leaving = user_id == request.user.pk
    membership = _member(request, team_id, user_id, Role.VIEWER if leaving else Role.OWNER)
    try:
        members.remove(membership, user_of(request))
        messages.success(request, say("team.removed", name=str(membership.user), team=str(membership.team)))
    except members.LastOwner as refusal:
        messages.error(request, str(refusal))
    return redirect("team")


@require_POST
@never_cache
def password_link(request: HttpRequest, team_id: UUID, user_id: UUID) -> HttpResponse:
    account = _member(request, team_id, user_id, Role.OWNER).user
    if not recovery.may_recover(user_of(request), account):
        messages.error(request, say("team.beyond_your_teams", name=str(account)))
        return redirect("team")
    intro = say("team.password_link", name=str(account))
    link = recovery.recovery_link(account, user_of(request))
    return render(request, "teams/new_link.html", {"heading": gettext("Password link"), "intro": intro, "link": link})


def _member(request: HttpRequest, team_id: UUID, user_id: UUID, role: Role) -> Membership:
    return get_object_or_404(fetch_team(request, team_id, role).memberships, user=user_id)

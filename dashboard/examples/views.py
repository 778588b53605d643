from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from dashboard.examples.catalogue import load_examples
from dashboard.teams.access import current_team
from dashboard.teams.models import Role, User


@require_POST
def load(request: HttpRequest) -> HttpResponse:
    team = current_team(request, Role.EDITOR)
    assert isinstance(request.user, User)
    if not load_examples(team, request.user):
        messages.info(request, "The examples are already here.")
    return redirect("runs")

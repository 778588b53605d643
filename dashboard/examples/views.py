from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from dashboard.examples.catalogue import load_examples
from dashboard.teams.access import current_team, user_of
from dashboard.teams.models import Role


@require_POST
def load(request: HttpRequest) -> HttpResponse:
    team = current_team(request, Role.EDITOR)
    if not load_examples(team, user_of(request)):
        messages.info(request, gettext("The examples are already here."))
    return redirect("runs")

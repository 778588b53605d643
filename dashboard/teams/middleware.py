"""Keeping a person's place when their sign-in ends, or when another tab switches teams."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.urls import is_valid_path
from django.utils.deprecation import MiddlewareMixin

from attribution.records.messages import say
from dashboard.site.requests import from_script, page_before
from dashboard.teams.access import IN_TEAM, current_membership, usual_membership


class SignInRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., Any]) -> Any:
        if from_script(request):
            return JsonResponse({"detail": say("form.sign_in_first")}, status=401)
        if request.method != "POST":
            return super().handle_no_permission(request, view_func)
        messages.warning(request, say("form.signed_out"))
        return redirect_to_login(page_before(request))  # a form's own address may have no page to go back to


class StayInTeam(MiddlewareMixin):
    """A redirect to a list leads to the list of the team that was acted on."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        address = urlsplit(response.get("Location", ""))
        target = address.path and is_valid_path(address.path)
        if not target or target.kwargs or not request.user.is_authenticated:
            return response
        if (membership := current_membership(request)) and membership != usual_membership(request):
            query = QueryDict(address.query, mutable=True)
            query[IN_TEAM] = str(membership.team_id)
            response["Location"] = address._replace(query=query.urlencode()).geturl()
        return response

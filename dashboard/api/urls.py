from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, path

from dashboard.api import tokens
from dashboard.api.endpoints import api

_patterns, _app, _namespace = api.urls
for _pattern in _patterns:
    if isinstance(_pattern, URLPattern):
        login_not_required(_pattern.callback)  # each endpoint checks its token; the reference holds no team's data

urlpatterns = [
    path("api/v1/", (_patterns, _app, _namespace)),
    path("api-tokens/", tokens.tokens, name="api-tokens"),
    path("api-tokens/<uuid:id>/revoke/", tokens.revoke, name="api-token-revoke"),
]

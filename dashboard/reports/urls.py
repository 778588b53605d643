"""Everything listed in ROUTES is read-only and also works under a share link."""

from django.http import HttpResponse

from dashboard.reports.scope import Route, member_scope, mount

ROUTES: list[Route] = [
    ("", lambda request, scope: HttpResponse(scope.report.summary, content_type="application/json"), "report"),
]

urlpatterns = mount(ROUTES, "reports/<uuid:id>/", member_scope)

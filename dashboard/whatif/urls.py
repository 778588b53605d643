from django.urls import path

from dashboard.reports.scope import member_scope, mount
from dashboard.whatif import views

urlpatterns = [
    path("plan/", views.plan, name="plan"),
    *mount([("what-if/<slug:key>/", views.what_if, "what-if")], "reports/<uuid:id>/", member_scope),
]

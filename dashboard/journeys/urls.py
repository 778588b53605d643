from django.urls import path

from dashboard.journeys import editing

urlpatterns = [
    path("runs/<uuid:id>/steps/", editing.edit, name="journey-edit"),
    path("reports/<uuid:id>/compare/", editing.compare, name="journey-compare"),
]

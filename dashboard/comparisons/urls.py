from django.urls import path

from dashboard.comparisons import choosing

urlpatterns = [path("runs/<uuid:id>/compare/", choosing.choose, name="run-compare")]

from django.urls import include, path

from dashboard.examples import views as examples
from dashboard.jobs import views as jobs
from dashboard.site import views as site

urlpatterns = [
    path("healthz", site.health, name="health"),
    path("jobs/<uuid:id>/", jobs.progress, name="job-progress"),
    path("jobs/<uuid:id>/cancel/", jobs.cancel, name="job-cancel"),
    path("jobs/<uuid:id>/retry/", jobs.retry, name="job-retry"),
    path("examples/", examples.load, name="examples-load"),
    path("", include("dashboard.teams.urls")),
    path("", include("dashboard.runs.urls")),
    path("", include("dashboard.knowledge.urls")),
    path("", include("dashboard.report_urls")),
    path("", include("dashboard.journeys.urls")),
    path("", include("dashboard.comparisons.urls")),
    path("", include("dashboard.whatif.urls")),
    path("manuals/", include("dashboard.manuals.urls")),
    path("team/notices/", include("dashboard.notices.urls")),
    path("", include("dashboard.sharing.urls")),
    path("", include("dashboard.devices.urls")),
    path("", include("dashboard.api.urls")),
]

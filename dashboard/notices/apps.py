from django.apps import AppConfig
from django.db.models.signals import post_save


class NoticesConfig(AppConfig):
    name = "dashboard.notices"
    label = "notices"

    def ready(self) -> None:
        from dashboard.jobs.failure import job_failed
        from dashboard.manuals.staleness import found_stale
        from dashboard.notices import occasions

        post_save.connect(occasions.on_comment, "manuals.Comment")
        found_stale.connect(occasions.on_stale)
        job_failed.connect(occasions.on_failed_job)

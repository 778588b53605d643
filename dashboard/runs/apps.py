from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "dashboard.runs"
    label = "runs"

    def ready(self) -> None:
        from dashboard.jobs.failure import attempt_ended
        from dashboard.runs.attempts import discard_unpublished

        attempt_ended.connect(discard_unpublished)

from django.apps import AppConfig


class ManualsConfig(AppConfig):
    name = "dashboard.manuals"
    label = "manuals"

    def ready(self) -> None:
        from dashboard.manuals.staleness import on_report_published
        from dashboard.runs.signals import report_published

        report_published.connect(on_report_published)

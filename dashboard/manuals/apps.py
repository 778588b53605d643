from django.apps import AppConfig


class ManualsConfig(AppConfig):
    name = "dashboard.manuals"
    label = "manuals"

    def ready(self) -> None:
        from dashboard.manuals.staleness import on_evidence_changed
        from dashboard.runs.signals import evidence_changed

        evidence_changed.connect(on_evidence_changed)

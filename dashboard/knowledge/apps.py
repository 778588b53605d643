from django.apps import AppConfig


class KnowledgeConfig(AppConfig):
    name = "dashboard.knowledge"
    label = "knowledge"

    def ready(self) -> None:
        from dashboard.knowledge.triggers import on_evidence_changed
        from dashboard.runs.signals import evidence_changed

        evidence_changed.connect(on_evidence_changed)

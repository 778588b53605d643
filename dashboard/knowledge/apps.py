from django.apps import AppConfig


class KnowledgeConfig(AppConfig):
    name = "dashboard.knowledge"
    label = "knowledge"

    def ready(self) -> None:
        from dashboard.knowledge.triggers import on_report_published, on_run_deleted
        from dashboard.runs.signals import report_published, run_deleted

        report_published.connect(on_report_published)
        run_deleted.connect(on_run_deleted)

from django.apps import AppConfig


class ComparisonsConfig(AppConfig):
    name = "dashboard.comparisons"
    label = "comparisons"

    def ready(self) -> None:
        from dashboard.comparisons.pairs import compare_again, delete_comparisons
        from dashboard.runs.signals import deleting_run, evidence_changed

        evidence_changed.connect(compare_again)
        deleting_run.connect(delete_comparisons)

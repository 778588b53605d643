from importlib import import_module

from django.apps import AppConfig


class ExamplesConfig(AppConfig):
    name = "dashboard.examples"
    label = "examples"

    def ready(self) -> None:
        import_module("dashboard.examples.catalogue")  # connects its receiver

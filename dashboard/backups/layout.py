"""What a backup holds: a manifest, one JSON Lines file per table, and the stored files."""

import msgspec
from django.apps import apps as installed
from django.apps.registry import Apps
from django.db.models import Model

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
FILES = "files/"


class Manifest(msgspec.Struct):
    format_version: int
    retrotune_version: str
    migrations: list[tuple[str, str]]  # those applied: the schema that the rows have


def stored_models(apps: Apps) -> list[type[Model]]:
    """Retrotune's own tables. Sessions and failed sign-ins are left behind."""
    own = {config.label for config in installed.get_app_configs() if config.name.startswith("dashboard.")}
    return [model for model in apps.get_models(include_auto_created=True) if model._meta.app_label in own]


def member_of(model: type[Model]) -> str:
    return f"tables/{model._meta.db_table}.jsonl"

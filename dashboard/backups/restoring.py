"""Loading a backup: into the schema that it was made with, which the usual migrations then bring up to date."""

import zlib
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import msgspec
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import DateField, Model

from attribution.records.errors import InputError
from attribution.records.messages import Message
from dashboard.backups.layout import FILES, FORMAT_VERSION, MANIFEST, Manifest, member_of, stored_models
from dashboard.teams.models import User

BATCH = 200


def restore_backup(source: Path) -> None:
    if User._meta.db_table in connection.introspection.table_names() and User.objects.exists():
        raise InputError(Message("backup.not_empty"))
    try:
        with ZipFile(source) as archive:
            models = _make_tables(source, msgspec.json.decode(archive.read(MANIFEST), type=Manifest))
            archive.extractall(settings.DATA_DIR, [name for name in archive.namelist() if name.startswith(FILES)])
            with transaction.atomic():
                for model in models:
                    model._base_manager.all().delete()  # such as an unused set-up link
                for model in models:
                    _load_rows(archive, model)
                for statement in connection.ops.sequence_reset_sql(no_style(), models):
                    connection.cursor().execute(statement)
    except (BadZipFile, KeyError, msgspec.DecodeError, zlib.error) as error:
        raise InputError(Message("backup.damaged", file=str(source), cause=str(error))) from error


def _make_tables(source: Path, manifest: Manifest) -> list[type[Model]]:
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    if manifest.format_version > FORMAT_VERSION or any(node not in graph.nodes for node in manifest.migrations):
        raise InputError(Message("backup.newer", file=str(source), version=manifest.retrotune_version))
    last_of_each_app = list(dict(sorted(manifest.migrations)).items())
    executor.migrate(last_of_each_app)
    return stored_models(executor.loader.project_state(last_of_each_app).apps)


def _load_rows(archive: ZipFile, model: type[Model]) -> None:
    fields = {field.attname: field for field in model._meta.concrete_fields}
    for field in fields.values():
        if isinstance(field, DateField):
            field.auto_now = field.auto_now_add = False  # keep the stored times; this copy of the model is ours
    with archive.open(member_of(model)) as member:
        rows = map(msgspec.json.decode, member)
        while batch := list(islice(rows, BATCH)):
            typed = [{name: fields[name].to_python(value) for name, value in row.items()} for row in batch]
            model._base_manager.bulk_create([model(**row) for row in typed])

"""Writing a backup while the site keeps running."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader

from attribution.records.codec import encode
from attribution.records.errors import InputError
from attribution.records.messages import Message
from dashboard import __version__
from dashboard.backups.layout import FILES, FORMAT_VERSION, MANIFEST, Manifest, member_of, stored_models


def write_backup(target: Path) -> None:
    """The archive appears whole or not at all, and only its owner can read it."""
    with tempfile.NamedTemporaryFile(dir=target.parent, prefix=".backup-") as draft:
        with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            _write_tables(archive)
            # Files are stored before the rows that name them, so listing them second misses none.
            _write_files(archive)
        draft.flush()
        os.fsync(draft.fileno())
        Path(draft.name).replace(target)
        Path(draft.name).touch()  # for the temporary file's own clean-up


def _write_tables(archive: ZipFile) -> None:
    with _snapshot():
        loader = MigrationLoader(connection)
        applied = sorted(loader.applied_migrations)
        if not applied:
            raise InputError(Message("backup.no_installation", folder=str(settings.DATA_DIR)))
        archive.writestr(MANIFEST, encode(Manifest(FORMAT_VERSION, __version__, applied)))
        for model in stored_models(loader.project_state(applied).apps):
            with archive.open(member_of(model), "w", force_zip64=True) as member:
                for row in model._base_manager.order_by("pk").values().iterator(500):
                    member.write(encode(row) + b"\n")


@contextmanager
def _snapshot() -> Iterator[None]:
    """One consistent view of every table, which holds up no writer."""
    connection.ensure_connection()
    if connection.vendor == "sqlite":
        connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]
    with transaction.atomic():
        if connection.vendor == "postgresql":
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield


def _write_files(archive: ZipFile) -> None:
    root = Path(settings.MEDIA_ROOT)
    for folder, subfolders, names in os.walk(root):
        if Path(folder) == root and "parsed" in subfolders:
            subfolders.remove("parsed")  # a cache
        for path in (Path(folder, name) for name in names):
            with suppress(FileNotFoundError):  # its run was deleted meanwhile
                archive.write(path, FILES + path.relative_to(root).as_posix())

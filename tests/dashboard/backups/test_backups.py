"""Backups, and data from released versions, through the real commands."""

import hashlib
import json
import os
import subprocess
import zipfile
from pathlib import Path

import pytest

from benchmarks.servers import RETROTUNE
from tests.data import ROOT

RELEASED = sorted((Path(__file__).parent / "fixtures").glob("data-*.zip"))
EVERY_ROW = "dumpdata -e contenttypes -e auth -e sessions -e axes --format jsonl"


def retrotune(command, folder, **environment):
    environment |= {"DJANGO_SETTINGS_MODULE": "dashboard.settings", "RETROTUNE_DATA": str(folder)}
    call = [*RETROTUNE, *command]
    return subprocess.run(call, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True)


def contents(folder, **environment):
    dumped = retrotune(EVERY_ROW.split(), folder, **environment)
    assert dumped.returncode == 0, dumped.stderr
    rows = sorted(json.dumps(json.loads(line), sort_keys=True) for line in dumped.stdout.splitlines())
    stored = [path for path in folder.glob("files/**/*") if path.is_file() and "parsed" not in path.parts]
    return rows, {path.relative_to(folder): hashlib.sha256(path.read_bytes()).digest() for path in stored}


def unpacked(release, folder):
    with zipfile.ZipFile(release) as archive:
        archive.extractall(folder)
    assert retrotune(["migrate"], folder).returncode == 0
    return folder


def beside(release, kind, suffix):
    return release.with_name(release.stem.replace("data", kind) + suffix)


def read_every_page(release, folder, **environment):
    sentences = str(beside(release, "sentences", ".json"))
    script = f"import tests.stored_site as s; s.read_all(); s.find_sentences({sentences!r}); s.meet_new_runs()"
    done = retrotune(["shell", "-v0", "-c", script], folder, **environment)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("release", RELEASED, ids=lambda path: path.stem)
def test_a_released_data_folder_opens_whole_and_meets_new_runs(release, tmp_path):
    assert read_every_page(release, unpacked(release, tmp_path)) == json.loads(release.with_suffix(".json").read_text())


@pytest.mark.parametrize("release", RELEASED, ids=lambda path: path.stem)
def test_a_released_backup_opens_whole(release, tmp_path):
    restored = retrotune(["restore", beside(release, "backup", ".zip")], tmp_path)
    assert restored.returncode == 0, restored.stderr
    assert read_every_page(release, tmp_path) == json.loads(release.with_suffix(".json").read_text())


def test_what_a_release_patched_wrong_is_repaired_on_upgrading(tmp_path):
    folder = unpacked(RELEASED[0].with_name("patched-0.1.0.zip"), tmp_path)
    done = retrotune(["shell", "-v0", "-c", "import tests.patched_site as s; s.check_repair()"], folder)
    assert done.returncode == 0, done.stderr


def test_a_backup_restores_into_sqlite_and_never_over_existing_data(tmp_path):
    source, target, archive = unpacked(RELEASED[-1], tmp_path / "source"), tmp_path / "target", tmp_path / "b.zip"
    assert retrotune(["backup", archive], source).returncode == 0
    assert archive.stat().st_mode & 0o777 == 0o600
    assert retrotune(["restore", archive], target).returncode == 0
    rows, files = contents(target)
    assert len(rows) > 30
    assert (rows, files) == contents(source)
    again = retrotune(["restore", archive], target)
    assert (again.returncode, "already has accounts" in again.stderr) == (2, True)


def test_a_backup_moves_a_team_from_sqlite_to_postgresql(tmp_path, postgres):
    source, target, archive = unpacked(RELEASED[-1], tmp_path / "source"), tmp_path / "target", tmp_path / "b.zip"
    added = retrotune(["shell", "-v0", "-c", "import tests.stored_site as s; s.add_compressed_run()"], source)
    assert added.returncode == 0, added.stderr
    retrotune(["backup", archive], source)
    restored = retrotune(["restore", archive], target, DATABASE_URL=postgres.url)
    assert restored.returncode == 0, restored.stderr
    assert contents(target, DATABASE_URL=postgres.url) == contents(source)
    pages = read_every_page(RELEASED[-1], target, DATABASE_URL=postgres.url)
    assert "19 shapes" in pages.pop("Many")["headline"]
    assert pages == json.loads(RELEASED[-1].with_suffix(".json").read_text())


def test_a_file_that_is_not_a_backup_is_named(tmp_path):
    (tmp_path / "notes.zip").write_text("not a zip")
    refused = retrotune(["restore", tmp_path / "notes.zip"], tmp_path / "data")
    assert (refused.returncode, "notes.zip: it is not a whole Retrotune backup" in refused.stderr) == (2, True)

"""Parsed records kept beside their upload. It is a cache: whatever is missing is read again."""

import hashlib
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from attribution.readers.options import ReadOptions
from attribution.records.profile import Profile
from attribution.records.profile_store import decode_profile, encode_profile
from attribution.records.store import is_saved, load_trials, save_trials
from attribution.records.trials import Trials
from dashboard import __version__
from dashboard.runs.models import RunFile
from dashboard.runs.options import to_json

PROFILE = "profile.msgpack"
LAYOUT = 7  # raised when records change within a version


def place_of(file: RunFile, options: ReadOptions) -> Path:
    return (
        file.upload.cache_folder
        / hashlib.sha256(to_json([__version__, LAYOUT, file.path, options]).encode()).hexdigest()
    )


def recall(folder: Path) -> Trials | Profile | None:
    if is_saved(folder):
        return load_trials(folder)
    return decode_profile((folder / PROFILE).read_bytes()) if (folder / PROFILE).is_file() else None


def keep(record: object, folder: Path) -> None:
    """Other records are small, and quick to read again."""
    if not isinstance(record, Trials | Profile):
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=folder.parent))
    try:
        if isinstance(record, Trials):
            save_trials(record, draft)
        else:
            (draft / PROFILE).write_bytes(encode_profile(record))
        with suppress(OSError):  # another worker has just stored the same
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)

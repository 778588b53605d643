"""The profiles of a run that nobody has attached yet, with what their names suggest. The user confirms it."""

import re
from collections import defaultdict
from dataclasses import dataclass

from attribution.readers.counters.parts import capture_of
from attribution.records.messages import Message
from attribution.text.strings import stem_of
from dashboard.runs.models import Run, RunFile
from dashboard.runs.options import answers_of, understood_of

MOST_PROFILES = 200
ROLE_WORDS = {"before": {"before", "baseline", "base", "default"}, "after": {"after", "best", "tuned"}}


@dataclass(frozen=True)
class LooseProfile:
    name: str
    title: Message  # its format's
    files: list[RunFile]  # a capture may have several
    suggested_role: str


def loose_profiles(run: Run) -> list[LooseProfile]:
    files = run.files.filter(kind="profile").only("run", "path", "answers", "understood")
    captures = [own for own in _captures(list(files[:MOST_PROFILES])) if not any(answers_of(one).attach for one in own)]
    if not captures:
        return []
    tables = run.files.filter(kind="launchtable").values_list("path", flat=True)
    table_stems = set(map(stem_of, tables))
    return [_profile(own, table_stems) for own in captures]


def _captures(files: list[RunFile]) -> list[list[RunFile]]:
    """One capture may come as a folder of parts, or be exported in several formats under one name."""
    groups: dict[tuple[str, ...], list[RunFile]] = defaultdict(list)
    for file in files:
        groups[_capture(file) or (_folder(file), stem_of(file.path), _named_role(file.path))].append(file)
    return [own for group in groups.values() for own in ([group] if _is_one(group) else [[file] for file in group])]


def _is_one(files: list[RunFile]) -> bool:
    return bool(_capture(files[0])) or len(set(map(_format, files))) == len(files)


def _profile(files: list[RunFile], table_stems: set[str]) -> LooseProfile:
    """Of several exports, the one with the most counters stands for all."""
    fullest = max(files, key=lambda file: len(understood_of(file).facts["counters"]))
    capture = _capture(fullest)
    name = (capture[1] if capture and len(files) > 1 else None) or fullest.path
    role = _named_role(name) or ("table" if table_stems & set(map(stem_of, name.split("/"))) else "")
    return LooseProfile(name, understood_of(fullest).title, files if capture else [fullest], role)


def _named_role(path: str) -> str:
    words = set(re.findall("[a-z]+", path.lower()))
    roles = [role for role, own in ROLE_WORDS.items() if words & own]
    return roles[0] if len(roles) == 1 else ""


def _capture(file: RunFile) -> tuple[str, str] | None:
    return capture_of(file.path, _format(file))


def _format(file: RunFile) -> str:
    return str(understood_of(file).facts["format"])


def _folder(file: RunFile) -> str:
    return file.path.rpartition("/")[0]

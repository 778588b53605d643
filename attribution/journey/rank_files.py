"""Which files are the ranks of one distributed run."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from posixpath import dirname

import numpy as np

from attribution.records.profile import Profile
from attribution.records.readings import Breakdown, Readings

RANK = re.compile(r"[-_.]?(?<![a-z])rank[-_ ]?(\d{1,6})", re.IGNORECASE)
NUMBER = re.compile(r"[-_.]?\d+")
ALL_RANKS = "ranks"
OWN_CLOCKS = ("onnxruntime",)  # formats whose times count from the start of the process

FileRecord = tuple[str, Profile | Readings]


@dataclass
class RankFiles:
    profiles: list[Profile] = field(default_factory=list)
    readings: list[Readings] = field(default_factory=list)
    breakdowns: list[Breakdown] = field(default_factory=list)


def rank_named(name: str) -> int | None:
    return int(found[-1]) if (found := RANK.findall(name)) else None


def without_ranks(stated: Mapping[str, int | None]) -> dict[str, str]:
    """One path for all ranks of a capture. `stated` has each file's path, and the rank that its content gives."""
    by_name, by_content = defaultdict(list), defaultdict(list)
    for path, rank in stated.items():
        if RANK.search(path):
            by_name[_erased(RANK, path)].append((path, rank_named(path) if rank is None else rank))
        elif rank is not None:  # such names hold a host, a process and a time
            folder, slash, name = path.rpartition("/")
            by_content[folder + slash + _erased(NUMBER, name)].append((path, rank))
    shared = {path: path for path in stated}
    for name, group in (by_name | by_content).items():
        ranks = {rank for _, rank in group}
        if len(ranks) == len(group) > 1 and 0 in ranks:  # rank8 and rank16 alone are more likely two adapters
            shared |= {path: name for path, _ in group}
    return shared


def by_rank(records: Sequence[FileRecord]) -> dict[int | None, RankFiles]:
    """Each rank also gets the records of no rank. The only key is None where there is none."""
    ranks = _numbers(records)
    devices = [held.breakdowns for _, held in records if isinstance(held, Readings) and len(held.breakdowns) > 1]
    numbers = sorted({rank for rank in chain(ranks, *devices) if rank is not None})
    files: dict[int | None, RankFiles] = {number: RankFiles() for number in numbers} or {None: RankFiles()}
    for (_, record), rank in zip(records, ranks, strict=True):
        for number in files if rank is None else [rank]:
            _add(files[number], record, number)
    return files


def _add(files: RankFiles, record: Profile | Readings, rank: int | None) -> None:
    if isinstance(record, Profile):
        files.profiles.append(record)
        return
    files.readings.append(record)
    listed = [own for device, own in record.breakdowns.items() if device == rank or len(record.breakdowns) == 1]
    files.breakdowns = listed[0] if listed else files.breakdowns


def _numbers(records: Sequence[FileRecord]) -> list[int | None]:
    if len(records) == 1:
        return [records[0][1].rank]
    is_named = len({rank_named(path) for path, _ in records} - {None}) > 1
    stated = [rank_named(path) if is_named and held.rank is None else held.rank for path, held in records]
    for place_of in (dirname, str) if len(set(stated) - {None}) < 2 else ():
        placed = [(place_of(path), held) for path, held in records]
        if places := _side_by_side(placed):
            return [places.index(place) if place in places else None for place, _ in placed]
    return stated


def _side_by_side(records: Sequence[FileRecord]) -> list[str]:
    """Folders or files that name no rank, yet ran at the same time or on other devices. Else they are repeats."""
    spans: dict[str, dict[str, tuple[float, float]]] = defaultdict(dict)
    devices: dict[str, int] = {}
    for place, held in sorted(records, key=lambda record: record[0]):
        if isinstance(held, Readings):
            devices |= {place: min(held.breakdowns)} if len(held.breakdowns) == 1 else {}
        elif held.start_us is not None and held.format not in OWN_CLOCKS and "slice" not in place:
            spans[held.format][place] = np.fmin.reduce(held.start_us), np.fmax.reduce(held.start_us + held.time_us)
    if timed := next((own for own in spans.values() if len(own) > 1), None):
        starts, ends = zip(*timed.values(), strict=True)
        return list(timed) if max(starts) < min(ends) else []
    return sorted(devices, key=devices.__getitem__) if len(set(devices.values())) == len(devices) > 1 else []


def _erased(pattern: re.Pattern[str], path: str) -> str:
    *folders, name = (pattern.sub("", part).lstrip("-_") for part in path.split("/"))
    return "/".join([*filter(None, folders), name if name.partition(".")[0] else ALL_RANKS + name])

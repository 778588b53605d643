"""Profiles that come as several files."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from attribution.readers.counters import AMD_PROFILES, msprof_op
from attribution.readers.counters.amd import captures
from attribution.records.ceilings import Ceilings
from attribution.records.gpus import GpuList
from attribution.records.profile import Profile

Records = list[tuple[str, Any]]


def capture_of(path: str, format_name: str) -> tuple[str, str] | None:
    """The same for the files of one capture: their tool and a name for them all. None for a file that stands alone."""
    if format_name in AMD_PROFILES:
        return "amd", captures.capture_of(path)
    return (msprof_op.FORMAT, posixpath.dirname(path)) if format_name == msprof_op.FORMAT else None


def join_parts(records: Iterable[tuple[str, Any]]) -> Records:
    """(name, record) pairs, with the files of each capture as one Profile in the place of the first."""
    records, groups = list(records), defaultdict[Any, Records](list)
    for place, (name, record) in enumerate(records):
        is_part = isinstance(record, Profile) and (record.raw or len(record) == 1)
        groups[(is_part and capture_of(name, record.format)) or place].append((name, record))
    return [pair for key, parts in groups.items() for pair in _joined(key, parts, records)]


def peaks_in(records: Records) -> list[Ceilings]:
    return [_placed(name, record, records) for name, record in records if isinstance(record, Ceilings)]


def _joined(key: Any, parts: Records, records: Records) -> Records:
    if isinstance(key, int):
        return [(name, _placed(name, record, records)) for name, record in parts]
    if key[0] == msprof_op.FORMAT:
        return msprof_op.joined(key[1], parts)
    return [captures.joined(parts, _gpu_lists(records))]


def _placed(name: str, record: Any, records: Records) -> Any:
    is_unnamed = isinstance(record, Ceilings) and record.format == "rocprof-roofline"
    return captures.placed(name, record, _gpu_lists(records)) if is_unnamed else record


def _gpu_lists(records: Records) -> Records:
    return [pair for pair in records if isinstance(pair[1], GpuList)]

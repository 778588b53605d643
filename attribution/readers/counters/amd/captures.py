"""One capture comes as several files: its passes, its trace, and the file that describes the GPU."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from attribution.readers.counters.amd.metrics import with_counters
from attribution.readers.counters.cells import first_known
from attribution.records.ceilings import Ceilings
from attribution.records.gpus import GpuList
from attribution.records.messages import Message
from attribution.records.profile import Profile, RawCounters
from hwmodel.amd import settled_gpu

_OF_A_WORKLOAD = re.compile(r"(results_)?(pmc_perf|SQC?_[A-Z_]+|timestamps|sysinfo)(_\w+)?\.(csv|db)(\.gz)?")
_OF_A_RUN = re.compile(r"(^|_)((kernel_trace|counter_collection(_trace)?|agent_info)\.csv|results\.db)(\.gz)?$")
_PASS = re.compile(r"(^|/)(pmc|pass)_\d+/.*")


def capture_of(path: str) -> str:
    """Two runs of a program may have the same launches, so only the names that the tools give tie files together."""
    folder, name = posixpath.split(path)
    if _OF_A_WORKLOAD.fullmatch(name):
        return folder
    if _PASS.search(path):  # each pass is another process, whose number may be in the name
        return posixpath.join(_PASS.sub("", path), re.sub(r"^\d+$", "", _OF_A_RUN.sub("", name))).rstrip("/")
    return posixpath.join(folder, _OF_A_RUN.sub("", name)).rstrip("/")


def joined(parts: Sequence[tuple[str, Profile]], lists: Sequence[tuple[str, GpuList]]) -> tuple[str, Profile]:
    """Under the name of the file with the most launches, and with only the times that can be believed."""
    raws = {name: part.raw for name, part in parts if part.raw}
    name, main = max(parts, key=lambda part: (len(part[1]), len(raws[part[0]].counters)))
    others = [_aligned(part, raws[other], main) for other, part in parts if other != name]
    time_us = first_known(raws[name].time_us, *(each.time_us for each in others))
    notes = list(raws[name].notes) if np.isnan(time_us).any() else []
    if unmatched := [other for other, part in parts if not set(_keys(part)) <= set(_keys(main))]:
        notes.append(Message("amd.other_launches", files=unmatched, main=name))
    described = _list_for(name, lists)
    listed = described.used_by(raws[name].agents) if described else None
    gpu = settled_gpu(raws[name].gpu, listed)
    notes += described.notes if described and gpu is listed else []
    raw = replace(raws[name], time_us=time_us, gpu=gpu, notes=notes)
    source = (capture_of(name) if others else None) or main.source
    main = replace(main, source=source, time_us=time_us, device=gpu.name if gpu else None, raw=raw)
    return name, replace(with_counters(main, others), raw=None)


def placed(path: str, peaks: Ceilings, lists: Sequence[tuple[str, GpuList]]) -> Ceilings:
    """roofline.csv does not say which GPU it measured. The sysinfo.csv beside it does."""
    described = _list_for(path, lists)
    return replace(peaks, maker=described.device or peaks.maker) if described else peaks


def _list_for(path: str, lists: Sequence[tuple[str, GpuList]]) -> GpuList | None:
    """The capture's own, or the one that all in its folder agree on."""
    own = [held for name, held in lists if capture_of(name) == capture_of(path)]
    near = own or [held for name, held in lists if posixpath.dirname(name) == posixpath.dirname(path)]
    return near[0] if near and all(held.gpus == near[0].gpus for held in near) else None


def _aligned(part: Profile, raw: RawCounters, main: Profile) -> RawCounters:
    """In the order of the main file's launches."""
    own = {key: row for row, key in enumerate(_keys(part))}
    rows = np.array([own.get(key, -1) for key in _keys(main)])
    counters = {name: np.r_[values, np.nan][rows] for name, values in raw.counters.items()}
    return replace(raw, counters=counters, time_us=np.r_[raw.time_us, np.nan][rows])


def _keys(profile: Profile) -> list[tuple[str, str]]:
    return list(zip(profile.launch_ids or [], profile.names, strict=True))

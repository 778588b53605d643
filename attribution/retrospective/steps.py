"""From a model's steps and options to its journey."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import msgspec

from attribution.hardware.devices import refuse_other_device
from attribution.journey.build import build_journey
from attribution.journey.rank_files import without_ranks
from attribution.journey.report import Journey
from attribution.journey.sources import distinct_stems
from attribution.readers.files import Given, Records, read_records, sources_in
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.readers.timelines.plain_tables import read_as_steps, read_latencies
from attribution.readers.unpack import likely_size
from attribution.records.ceilings import Ceilings
from attribution.records.errors import AmbiguousInput, InputError
from attribution.records.messages import Message, listing
from attribution.records.readings import Readings
from attribution.records.trials import Trials
from attribution.retrospective.options import RunOptions
from attribution.retrospective.processes import at_once
from attribution.text.strings import stem_of
from hwmodel.devices import Device

OWN_PROCESS_BYTES, FILES_WEIGHED = 10_000_000, 100


def journey_of(
    records: Records, stated: RunOptions, devices: Sequence[Device] = (), every_step: bool = False
) -> Journey:
    """`devices` are the team's own."""
    options = msgspec.structs.replace(stated.journey, device=stated.journey.device or stated.read.device)
    named = {name: device for name, record in records if isinstance(device := getattr(record, "device", None), str)}
    refuse_other_device(options.device, named.values(), listing(list(named)))
    return build_journey(records, options, devices, every_step)


def read_each(steps: Sequence[Given], options: ReadOptions, processes: int) -> list[Records]:
    """What `compare` is given. Where there are two, they may be tuners' logs."""
    processes = min(processes, sum(map(_is_large, steps)))
    return at_once(lambda at: _read_step(steps[at], options, may_be_log=len(steps) == 2), len(steps), processes)


def _is_large(step: Given) -> bool:
    """Whether a process of its own would pay."""
    if isinstance(step, Path):
        with suppress(OSError):  # its reader says what is wrong
            files = islice(step.rglob("*"), FILES_WEIGHED) if step.is_dir() else [step]
            return sum(likely_size(file.name, file.stat().st_size) for file in files) > OWN_PROCESS_BYTES
    return False


def are_logs(by_step: list[Records]) -> bool:
    return not all(map(_has_step, by_step))


def as_steps(
    steps: Sequence[Given], by_step: list[Records], latency: Given | None, options: ReadOptions
) -> tuple[Records, dict[str, str]]:
    """Also each file's step. A lone folder may hold a whole journey; otherwise each of `steps` is one."""
    paths, by_step = _with_ranks_joined(list(map(_path_of, steps)), by_step)
    records: Records = []
    step_of_file: dict[str, str] = {}
    for step, own in zip(_step_names(paths, by_step), by_step, strict=True):
        repeated = any(name in step_of_file for name, _ in own)
        own = [(f"{step}/{name}" if repeated else name, record) for name, record in own]
        records += own
        step_of_file |= {name: step for name, _ in own} if len(steps) > 1 else {}
    for source in sources_in(latency) if latency else ():
        records.append((source.name, replace(read_latencies(source, options), format="latency-list")))
    return records, step_of_file


def _with_ranks_joined(paths: list[Path], by_step: list[Records]) -> tuple[list[Path], list[Records]]:
    """A shell turns `main/*.json change/*.json` into one argument for each rank."""
    stated = {path.as_posix(): getattr(own[0][1], "rank", None) for path, own in zip(paths, by_step, strict=True)}
    shared, joined = without_ranks(stated), defaultdict[Path, Records](list)
    for path, own in zip(paths, by_step, strict=True):
        joined[Path(shared[path.as_posix()])] += own
    return ([*joined], [*joined.values()]) if 1 < len(joined) < len(stated) else (paths, by_step)


def _path_of(step: Given) -> Path:
    return Path(step.name) if isinstance(step, Source) else step


def _read_step(step: Given, options: ReadOptions, may_be_log: bool) -> Records:
    try:
        records = read_records([step], options)
    except AmbiguousInput as question:
        if question.option == "unit" or (may_be_log and not _tables(step, options)):
            raise
        return _as_table(step, options)
    if all(isinstance(record, Ceilings) for _, record in records):
        raise InputError(Message("run.only_peaks", file=str(_path_of(step))))
    if _has_step(records):
        return records
    tuned = [len(record.params) for _, record in records if isinstance(record, Trials)]
    is_log = may_be_log and tuned and (max(tuned) > 1 or options.params or not _tables(step, options))
    return records if is_log else _as_table(step, options)


def _has_step(records: Records) -> bool:
    return any(hasattr(record, "format") and not isinstance(record, Ceilings) for _, record in records)


def _tables(step: Given, options: ReadOptions) -> Records:
    return [(source.name, table) for source in sources_in(step) if (table := read_as_steps(source, options))]


def _as_table(step: Given, options: ReadOptions) -> Records:
    """Elsewhere it would be taken for a tuner's log."""
    if not (tables := _tables(step, options)):
        raise InputError(Message("run.no_steps", file=str(_path_of(step))))
    return tables


def _step_names(paths: list[Path], records: list[Records]) -> list[str]:
    """Up to the first dot, or whatever more tells the steps apart. Readings join the step of their name."""
    full = [path.resolve() for path in paths]
    own = [path for path, held in zip(full, records, strict=True) if not all(isinstance(r, Readings) for _, r in held)]
    names = {path: path.name if path.is_dir() else stem_of(path.name) for path in full}
    for rename in (lambda group: distinct_stems([path.name for path in group]), _folders):
        for name in [name for name, times in Counter(names[path] for path in set(own)).items() if times > 1]:
            group = [path for path in dict.fromkeys(own) if names[path] == name]
            names |= zip(group, rename(group), strict=True)
    seen = [full[:place].count(path) for place, path in enumerate(full)]
    return [f"{names[path]} ({times + 1})" if times else names[path] for path, times in zip(full, seen, strict=True)]


def _folders(paths: list[Path]) -> list[str]:
    """The nearest folders in which the paths differ."""
    levels = zip(*(reversed(path.parts) for path in paths), strict=False)
    return next((list(level) for level in levels if len(set(level)) == len(paths)), [str(path) for path in paths])

"""Profiles and peaks that are given beside the logs, as with --before and --after."""

from pathlib import Path
from typing import Literal

from attribution.hardware.inputs import Attachment
from attribution.readers.counters.parts import join_parts, peaks_in
from attribution.readers.files import read_records, sources_in
from attribution.readers.options import ReadOptions
from attribution.records.ceilings import Ceilings
from attribution.records.errors import InputError
from attribution.records.launch_table import LaunchTable
from attribution.records.messages import Message
from attribution.records.profile import Profile
from attribution.records.values import Config


def attachments_at(
    shape: Config,
    before: Path | None,
    after: Path | None,
    counters: Path | None,
    configs: Path | None,
    *,
    device: str | None,
) -> list[Attachment]:
    if (counters is None) != (configs is None):
        raise InputError(Message("run.counters_alone"))
    sides: dict[Literal["before", "after"], Path | None] = {"before": before, "after": after}
    attachments = [Attachment(_profile(path, device), role, shape) for role, path in sides.items() if path]
    if counters and configs:
        attachments.append(Attachment(_profile(counters, device), "table", shape, table=_table(configs)))
    return attachments


def ceilings_at(path: Path) -> Ceilings:
    for peaks in peaks_in(read_records([path], ReadOptions())):
        return peaks
    raise InputError(Message("run.no_peaks", file=path.name))


def _profile(path: Path, device: str | None) -> Profile:
    records = join_parts(read_records([path], ReadOptions(device=device)))
    profiles = [record for _, record in records if isinstance(record, Profile)]
    profiles = [profile for profile in profiles if profile.counters] or profiles  # a summary may lie beside it
    if len(profiles) != 1:
        code = "run.several_profiles" if profiles else "run.no_profile"
        raise InputError(Message(code, file=path.name, count=len(profiles)))
    return profiles[0]


def _table(path: Path) -> LaunchTable:
    from attribution.readers.counters.launch_table import read_launch_table

    for source in sources_in(path):
        return read_launch_table(source, ReadOptions())
    raise InputError(Message("run.no_launch_table", file=path.name))

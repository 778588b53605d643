"""Which workload and configuration each attached profile belongs to."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from attribution.hardware.inputs import Attachment
from attribution.hardware.launches import Counters, counters_of, launch_kinds, rows_by_kernel
from attribution.readers.counters import AMD_PROFILES
from attribution.records.errors import InputError, about_file
from attribution.records.messages import Message, variant
from attribution.records.names import as_logged, respelled
from attribution.records.profile import Profile
from attribution.records.values import Config, identity, show_config
from attribution.records.workloads import Workload, Workloads
from attribution.text.strings import clipped
from hwmodel.operators import kind_of


@dataclass
class Attached:
    """The profiles of one workload."""

    sides: dict[str, Counters] = field(default_factory=dict)  # "before" and "after", each with any config_key
    configs: dict[str, Counters] = field(default_factory=dict)  # by config_key
    profiles: list[Profile] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)

    def of(self, config: Config | None) -> Counters | None:
        return self.configs.get(config_key(config)) if config and self.configs else None

    def side(self, role: str, config: Config | None) -> Counters | None:
        """What was the best may since have become the baseline, or neither."""
        own = config_key(config) if config and self.sides else ""
        keys = (role, f"{role} {own}", f"before {own}", f"after {own}")
        return next((self.sides[key] for key in keys if key in self.sides), None)

    @property
    def device(self) -> str | None:
        return next((profile.device for profile in self.profiles if profile.device), None)

    @property
    def precision(self) -> str | None:
        held = (counters.labels.get("precision") for counters in (*self.sides.values(), *self.configs.values()))
        # The vector units' precision says nothing about how the data is stored.
        return next((name for name in held if name and not name.startswith("vector")), None)


def config_key(config: Config) -> str:
    return identity(sorted(config.items(), key=lambda item: item[0]))


def attach(workloads: Workloads, attachments: list[Attachment]) -> dict[int, Attached]:
    """By workload index."""
    attached: dict[int, Attached] = defaultdict(Attached)
    for attachment in attachments:
        profile = attachment.profile
        if not profile.counters:
            raise InputError(about_file(profile.source, Message("attach.no_counters")))
        for workload, launches in _launches_by_workload(workloads, attachment):
            held = attached[workload.index]
            held.profiles.append(profile)
            held.notes += [note for note in profile.notes if note not in held.notes]
            if attachment.role == "table":
                _add_table(held, workload, attachment, launches)
            elif attachment.role == "config":
                config = _complete(workload, attachment.config, profile.source)
                held.configs[config_key(config)] = _main_kernel(held, workload, profile)
            else:
                held.sides[_side_key(workload, attachment)] = _main_kernel(held, workload, profile)
    return dict(attached)


def _side_key(workload: Workload, attachment: Attachment) -> str:
    if not attachment.config:
        return attachment.role
    config = as_logged(attachment.config, workload.trials.params)
    found = workload.matching(config)
    return f"{attachment.role} {config_key(workload.config(int(found[0])) if len(found) == 1 else config)}"


def _launches_by_workload(workloads: Workloads, attachment: Attachment) -> list[tuple[Workload, dict[str, Config]]]:
    """A table with shape columns may cover several workloads."""
    source, trials = attachment.profile.source, workloads.trials
    if attachment.workload:
        candidates = [workload for workload in workloads if workload.key == attachment.workload]
    else:
        candidates = [workload for workload in workloads if workload.is_called(attachment.shape)]
    groups: dict[str, tuple[Config, dict[str, Config]]] = {}
    for launch, config in (attachment.table.configs if attachment.table else {"": {}}).items():
        named = respelled(config, [*trials.shape, *trials.params])
        shape = {name: value for name, value in named.items() if name in trials.shape}
        groups.setdefault(config_key(shape), (shape, {}))[1][launch] = config
    found = []
    for shape, launches in groups.values():
        fitting = [workload for workload in candidates if workload.is_called(shape)]
        if len(fitting) > 1:
            example = show_config(fitting[0].shape).replace(", ", ",")
            raise InputError(about_file(source, Message("attach.several_fit", count=len(fitting), example=example)))
        found += [(workload, launches) for workload in fitting]
    if not found:
        cause = Message(variant("attach.no_shape", named=attachment.shape), shape=attachment.shape)
        raise InputError(about_file(source, cause))
    return found


def _main_kernel(held: Attached, workload: Workload, profile: Profile) -> Counters:
    """The kernel named like the operator or, failing that, the longest."""
    kernels = {name: rows for (name, _), rows in rows_by_kernel(profile).items()}
    if not kernels:
        raise InputError(about_file(profile.source, Message("attach.no_kernel")))
    kind = kind_of(workload.operator, workload.shape)
    name = next((name for name in kernels if kind and kind_of(name, {}) == kind), next(iter(kernels)))
    rows = kernels[name]
    if launch_kinds(profile, rows) > 1:
        cause = Message("attach.mixed_launches", count=len(rows), kernel=clipped(name))
        raise InputError(about_file(profile.source, cause))
    if len(kernels) > 1:
        held.notes.append(Message("attach.one_kernel", count=len(kernels), file=profile.source, kernel=clipped(name)))
    return counters_of(profile, rows)


def _add_table(held: Attached, workload: Workload, attachment: Attachment, launches: dict[str, Config]) -> None:
    profile = attachment.profile
    source = attachment.table.source if attachment.table else profile.source
    rows: dict[str, list[int]] = defaultdict(list)
    for row, launch in enumerate(_launch_ids(attachment, source)):
        if launch in launches:
            rows[config_key(_complete(workload, launches[launch], source))].append(row)
    if not rows:
        raise InputError(about_file(source, Message("attach.no_launch", profile=profile.source)))
    if absent := len(launches) - sum(map(len, rows.values())):
        held.notes.append(Message("attach.rows_absent", file=profile.source, count=absent, table=source))
    held.configs |= {key: counters_of(profile, own) for key, own in rows.items()}


def _launch_ids(attachment: Attachment, table_name: str) -> list[str]:
    """The table that a report offers counts launches from 0. AMD's tools number all of a program's, from 0 or 1."""
    profile, listed = attachment.profile, attachment.table.configs if attachment.table else {}
    in_order = list(map(str, range(len(profile))))
    if not profile.launch_ids or (profile.format in AMD_PROFILES and listed.keys() == set(in_order)):
        return in_order
    if profile.format in AMD_PROFILES and "0" in listed and "0" not in profile.launch_ids:
        cause = Message("amd.table_numbering", profile=profile.source, count=len(profile), rows=len(listed))
        raise InputError(about_file(table_name, cause))
    return profile.launch_ids


def _complete(workload: Workload, given: Config, source: str) -> Config:
    """Under the log's names. A parameter that never varies may be left out."""
    config = {name: value for name, value in as_logged(given, workload.trials.params).items() if name in workload.names}
    for place, name in enumerate(workload.names):
        if name not in config and np.ptp(workload.codes[:, place]) > 0:
            raise InputError(about_file(source, Message("attach.parameter_absent", name=name)))
    return workload.config(0) | config

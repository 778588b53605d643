"""From a run's records and options to its answers. The job, the API, the command line and Python all come this way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from attribution.hardware.devices import refuse_other_device, refuse_other_peaks
from attribution.hardware.inputs import Attachment, HardwareInputs
from attribution.readers.files import Records
from attribution.readers.mapping.questions import checked
from attribution.readers.merging.merge import merge_trials
from attribution.readers.merging.sheets import in_logs_measure, on_logs_scale
from attribution.readers.options import ReadOptions
from attribution.readers.source import IN_MEMORY
from attribution.records.ceilings import Ceilings
from attribution.records.errors import InputError
from attribution.records.identity import in_one_spelling
from attribution.records.messages import Message, paragraph
from attribution.records.names import find_name, respelled
from attribution.records.toolchain import toolchain_of
from attribution.records.trials import Role, Trials
from attribution.records.values import Config
from attribution.records.workloads import Workloads
from attribution.retrospective.least_time import least_time
from attribution.retrospective.options import RunOptions
from attribution.split.baseline import file_names
from attribution.text.strings import stem_of
from attribution.timing.review import Timing, review
from hwmodel.devices import Device
from hwmodel.operators import OperatorModel, kind_of, qualifies_work

if TYPE_CHECKING:
    from attribution.models.surrogate.model import Surrogate

Reread = Callable[[ReadOptions], Records]


class SavedOperator(NamedTuple):
    baseline: Config | None = None
    model: OperatorModel = OperatorModel()


@dataclass(frozen=True)
class Background:
    """What is known besides the logs and the options: a team's catalogue, and what was attached."""

    devices: list[Device] = field(default_factory=list)
    saved: Callable[[Sequence[str]], dict[str, SavedOperator]] = lambda names: {}
    attachments: list[Attachment] = field(default_factory=list)
    ceilings: list[Ceilings] = field(default_factory=list)


@dataclass(frozen=True)
class TuningRun:
    """What every analysis of tuner logs starts from."""

    merged: Trials
    stated: RunOptions = field(default_factory=RunOptions)
    saved_baselines: dict[str, Config] = field(default_factory=dict)  # by operator
    hardware: HardwareInputs = field(default_factory=HardwareInputs)

    @property
    def files(self) -> str:
        return file_names(self.merged)

    @cached_property
    def timing(self) -> Timing:
        if not len(self.merged):
            raise InputError(paragraph([Message("read.nothing", files=self.files), *self.merged.provenance.notes]))
        return review(self.merged, self.stated.timing, partial(least_time, self.hardware))

    @property
    def trials(self) -> Trials:
        """As logged."""
        return self.timing.trials

    @property
    def workloads(self) -> Workloads:
        """As believed: on one scale, and without suspects."""
        return self.timing.workloads

    def require_setup(self, shape: Config) -> None:
        """Where set-ups are reported apart, a question about one shape has to say which it means."""
        parting = self.timing.parting
        if parting and find_name(parting.column, shape) is None:
            choices = [f"{parting.column}={level}" for level in self.trials.shape[parting.column].levels]
            raise InputError(paragraph([parting.finding.text, Message("setup.choose", choices=choices)]))

    @cached_property
    def surrogate(self) -> "Surrogate":
        """Imported late: SciPy is slow to load, and most analyses of a whole sweep need none of it."""
        from attribution.models.surrogate.model import Surrogate

        return Surrogate(self.workloads, self.hardware)


def load_run(records: Records, reread: Reread, stated: RunOptions, background: Background | None = None) -> TuningRun:
    """`records` were read with `stated.read`; `reread` gives them again, should the baseline correct a role."""
    background = background or Background()
    trials = _with_operator(_merged(records, reread, stated), records)
    toolchain = toolchain_of(records, stated.toolchain)
    trials = replace(trials, provenance=msgspec.structs.replace(trials.provenance, toolchain=toolchain))
    saved = background.saved([name for name in trials.operator.levels if name])
    models = {name: _model(saved.get(name, SavedOperator()), stated, trials) for name in trials.operator.levels}
    hardware = HardwareInputs(
        devices=background.devices,
        attachments=background.attachments,
        operators={name: model for name, model in models.items() if model != OperatorModel()},
        ceilings=[*background.ceilings, *_peaks(records)],
    )
    refuse_other_device(stated.read.device, trials.device.levels, file_names(trials))
    refuse_other_peaks(hardware.ceilings, trials.device.levels, hardware.devices)
    baselines = {name: operator.baseline for name, operator in saved.items() if operator.baseline}
    return TuningRun(trials, stated, baselines, hardware)


def _peaks(records: Records) -> list[Ceilings]:
    """Imported late: most runs have none."""
    if not any(isinstance(record, Ceilings) for _, record in records):
        return []
    from attribution.readers.counters.parts import peaks_in

    return peaks_in(records)


def logs_in(records: Records) -> list[Trials]:
    return [record for _, record in records if isinstance(record, Trials)]


def _merged(records: Records, reread: Reread, stated: RunOptions) -> Trials:
    """A column that the baseline or the tiles name was tuned, even where it looked like something else."""
    if not logs_in(records):
        raise InputError(Message("run.no_logs", files=[name for name, _ in records]))
    if roles := _misread(logs_in(records), stated):
        records = reread(msgspec.structs.replace(stated.read, roles=roles | stated.read.roles))
    logs, names = in_logs_measure(logs_in(records)), [name for name, record in records if isinstance(record, Trials)]
    guessed = checked(list(zip(names, logs, strict=True)), stated.tuned)
    trials = on_logs_scale(merge_trials(logs))
    return trials.with_provenance(guessed=guessed)


def _misread(logs: list[Trials], stated: RunOptions) -> dict[str, Role]:
    """A size that the time grows with stays one, as does a column that is named as a size."""
    columns = {column.name: column for log in logs for column in log.provenance.columns if column.varies}
    tiles = set() if stated.read.shape else respelled(stated.model.tile_names, columns).keys()
    named = respelled(dict.fromkeys(stated.tuned), columns).keys() - {name for log in logs for name in log.params}
    return {
        name: "param"
        for name, column in columns.items()
        if name in named and not (stated.read.params or column.is_stated)
        if column.role in ("outcome", "label")
        or (column.role == "shape" and (name in tiles or (column.doubt and not column.grows_as_work)))
    }


def _with_operator(trials: Trials, records: Records) -> Trials:
    """Everything is filed under an operator, so a log that names none takes its kind, or its file's name.

    A name such as "bmm" or "attn_bwd" is kept, since the kind alone would give the wrong work.
    """
    file = next(name for name, record in records if isinstance(record, Trials))
    stem = None if file in IN_MEMORY else stem_of(file)
    name = stem if stem and qualifies_work(stem) else kind_of(stem, trials.shape_of(0)) or stem
    operator = trials.operator.mapped(lambda level: name if level is None else str(level))
    provenance = msgspec.structs.replace(trials.provenance, operator_assumed=trials.operator.levels == (None,))
    return in_one_spelling(replace(trials, operator=operator, provenance=provenance))


def _model(saved: SavedOperator, stated: RunOptions, trials: Trials) -> OperatorModel:
    """What the run states wins over what its team saved."""
    model = msgspec.structs.replace(saved.model, **msgspec.to_builtins(stated.model))
    return msgspec.structs.replace(model, tile_names=respelled(model.tile_names, trials.params))

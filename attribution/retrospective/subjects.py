"""What `measure` is to work on: each workload's baseline and target, from a log or from two configurations."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from attribution.measuring.measurement import Question
from attribution.measuring.runs import key_of
from attribution.measuring.session import Subject
from attribution.measuring.span import Span
from attribution.models.surrogate.estimates import Z90
from attribution.records.errors import InputError, about_file
from attribution.records.identity import workload_key
from attribution.records.messages import Message
from attribution.records.names import as_logged, respelled, spread_over, suggestion
from attribution.records.trials import LABELS
from attribution.records.values import Config, identity
from attribution.records.workloads import Workload
from attribution.retrospective.analyst import Analyst
from attribution.retrospective.believed_baseline import believed_baseline
from attribution.retrospective.build import chosen_workloads
from attribution.retrospective.measured import Log, barred_in, logged_key
from attribution.retrospective.options import RunOptions
from attribution.retrospective.tuning import TuningRun
from attribution.split.baseline import Baselines, Located
from attribution.split.trust import misplaced
from hwmodel.devices import surely_differ

MOST_SUBJECTS = 200


@dataclass(frozen=True)
class Agenda:
    subjects: list[Subject]
    workload: list[str]  # the columns that say which workload a run is of
    params: list[str]

    @property
    def known(self) -> list[str]:
        """The names that a benchmark may ask for."""
        return list(dict.fromkeys([*(name for one in self.subjects for name in one.values), *self.params]))

    def varies(self, name: str) -> bool:
        return len({identity(one.values.get(name)) for one in self.subjects}) > 1

    def require_passed(self, names: Collection[str]) -> None:
        """A value that never reached the benchmark would seem to change nothing."""
        if self.varies("device") and "device" not in names:
            devices = {str(one.values.get("device")) for one in self.subjects}
            raise InputError(Message("measure.several_devices", devices=sorted(devices)))
        varied = list(filter(self.varies, self.workload))
        changed = (Span(one.question.baseline, one.question.target).names for one in self.subjects)
        if lacking := [name for name in dict.fromkeys(name for some in changed for name in some) if name not in names]:
            raise InputError(Message("measure.not_passed", names=lacking, count=len(lacking), name=lacking[0]))
        seen = {key_of({name: one.values.get(name) for name in varied if name in names}) for one in self.subjects}
        if len(seen) < len(self.subjects):
            raise InputError(Message("measure.shapes_not_passed", names=[one for one in varied if one not in names]))

    def require_device(self, gpu: str | None) -> None:
        """The runs are filed under the log's device."""
        logged = None if self.varies("device") else self.subjects[0].values.get("device")
        if gpu and logged and surely_differ(logged, gpu) and not surely_differ(logged, "NVIDIA"):
            raise InputError(Message("measure.other_device", logged=logged, found=gpu))


def agenda_of_pair(stated: RunOptions, target: Config) -> Agenda:
    """What `target` leaves out is as in the baseline."""
    if not (stated.baseline and target):
        raise InputError(Message("measure.needs_pair"))
    baseline, read = stated.baseline, stated.read
    target = respelled(target, baseline)
    for name in (name for name in target if name not in baseline):
        raise InputError(Message("measure.not_in_baseline", name=name, hint=suggestion(name, baseline)))
    if key_of(baseline | target) == key_of(baseline):
        raise InputError(Message("measure.same_pair"))
    values = {name: label for name in LABELS if (label := getattr(read, name))} | read.set
    return Agenda(
        [Subject(workload_key(read.set), values, Question(baseline, baseline | target))], [*values], [*baseline]
    )


def agenda_of_log(run: TuningRun, only: Config, target: Config) -> Agenda:
    """The target is each workload's best, but for the values in `target`."""
    run.require_setup(only)
    chosen, log, trials = chosen_workloads(run, only), Log(run), run.merged
    if len(chosen) > MOST_SUBJECTS:
        raise InputError(about_file(run.files, Message("measure.many_shapes", count=len(chosen), most=MOST_SUBJECTS)))
    for name in (name for name in spread_over(trials.params, target) if name not in trials.params):
        raise InputError(Message("baseline.no_parameter", name=name, hint=suggestion(name, trials.params)))
    baselines = Baselines(run.timing.logged, run.stated.baseline, run.saved_baselines)
    located = [baselines.locate(run.timing.as_logged(workload)) for workload in chosen]
    subjects, analyst = [], Analyst(run)
    for workload, found in zip(chosen, located, strict=True):
        if workload.best is not None and (baseline := _baseline(run, workload, found)):
            key = logged_key(run, run.timing.as_logged(workload))
            ends = baseline, workload.config(workload.best) | as_logged(target, trials.params)
            question = Question(*ends, log.earlier(key), barred_in(run, workload.index), takes_others=not target)
            doubt = _doubt(analyst, run, workload, found) if len(chosen) > 1 else 1
            subjects.append(Subject(key, _values(run, workload), question, doubt))
    if not subjects:
        baselines.require_given(located)
        raise InputError(about_file(run.files, Message("measure.needs_baseline")))
    if not (subjects := [one for one in subjects if key_of(one.question.baseline) != key_of(one.question.target)]):
        raise InputError(about_file(run.files, Message("measure.baseline_is_best")))
    # A label that the whole log shares is left out: the file of runs inherits it, whatever it is later changed to.
    labels = [name for name in LABELS if len(getattr(trials, name).levels) > 1 or trials.provenance.winners_only]
    return Agenda(subjects, [*labels, *trials.shape], [*trials.params])


def _baseline(run: TuningRun, workload: Workload, found: Located | None) -> Config | None:
    """One that the log never ran serves too, if it names every parameter that varies."""
    if found and found.index is not None:
        return found.baseline.params
    given, names = as_logged(run.stated.baseline or {}, run.merged.params), workload.names
    fixed = (workload.codes == workload.codes[0]).all(axis=0)
    is_whole = given and all(name in given or is_fixed for name, is_fixed in zip(names, fixed, strict=True))
    return workload.config(0) | {name: given[name] for name in names if name in given} if is_whole else None


def _values(run: TuningRun, workload: Workload) -> Config:
    row = run.timing.as_logged(workload).row
    return {name: label for name in LABELS if (label := getattr(workload, name))} | run.merged.shape_of(row)


def _doubt(analyst: Analyst, run: TuningRun, workload: Workload, found: Located | None) -> float:
    detail = analyst.outline(workload, believed_baseline(run.timing, workload, found))
    spread = np.array([((part.high or 0) - (part.low or 0)) / 2 / Z90 for part in detail.contributions])
    return min(float(misplaced(spread, detail.log_gain or 0)), 1) if detail.speedup else 1

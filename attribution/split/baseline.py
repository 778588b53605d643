"""Which configuration a workload is compared with: the user's, else a marked row, else the operator's saved one."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from attribution.records.errors import InputError, about_file
from attribution.records.messages import Message
from attribution.records.names import as_logged, find_name, spread_over, suggestion
from attribution.records.trials import Trials
from attribution.records.values import Config, Value, show_value
from attribution.records.workloads import Indices, Workload, Workloads
from attribution.split.parts import Baseline, BaselineOffer, BaselineSource

MOST_LISTED = 12


@dataclass(frozen=True)
class Located:
    baseline: Baseline
    index: int | None = None  # the workload's configuration, where it was tried
    open_names: tuple[str, ...] = ()  # the parameters that a partial baseline leaves undecided
    with_stand_in: Workload | None = None  # the workload and, at `index`, an estimate in place of a cold baseline


class Baselines:
    def __init__(self, workloads: Workloads, given: Config | None, saved_by_operator: dict[str, Config]) -> None:
        self._workloads, self._trials = workloads, workloads.trials
        typed = spread_over(self._trials.params, given or {})
        self._given = as_logged(typed, self._trials.params)
        self._saved = {name: as_logged(saved, self._trials.params) for name, saved in saved_by_operator.items()}
        if typed and not self._trials.provenance.winners_only:
            _check_names(typed, self._trials)

    def locate(self, workload: Workload) -> Located | None:
        if self._trials.provenance.winners_only and len(workload) == 1:
            return self._bare(workload)
        marked = self._marked(workload)
        saved = _own(self._saved.get(workload.operator or "", {}), workload)
        if given := _own(self._given, workload):
            return _find(workload, given, "given", saved if marked is None else workload.config(marked))
        if marked is not None:
            return _tried(workload, marked, "marked")
        found = _find(workload, saved, "saved", {}) if saved else None
        return found if found and found.index is not None else self._bare(workload) or found

    def require_given(self, located: list[Located | None]) -> None:
        """A baseline that fits no workload at all is a mistake in the request, not a result."""
        given = [found for found in located if found and found.baseline.source == "given"]
        provenance = self._trials.provenance
        if not given or provenance.winners_only or provenance.biased_sample:
            return
        elsewhere = filter(None, map(self.locate, self._workloads))
        if all(found.index is None or found.baseline.source != "given" for found in chain(given, elsewhere)):
            raise InputError(about_file(file_names(self._trials), self._misfit(given[0])))

    def _misfit(self, found: Located) -> Message:
        if found.open_names:
            return Message("baseline.open", config=self._given, names=found.open_names)
        for name, value in self._given.items():
            column = self._trials.params[name]
            if column.code_of(value) is None:
                return Message("baseline.absent_value", name=name, value=value, values=_some(column.levels))
        return Message("baseline.never_run", config=self._given)

    @cached_property
    def _marked_configs(self) -> Indices:
        marks = self._trials.is_baseline
        return np.empty(0, np.intp) if marks is None else np.unique(self._workloads.config_of_trial[marks])

    def _marked(self, workload: Workload) -> int | None:
        """Of several marked configurations the fastest, which claims the least."""
        if not len(self._marked_configs):
            return None
        bounds = self._workloads.bounds[workload.index : workload.index + 2]
        own = self._marked_configs[slice(*np.searchsorted(self._marked_configs, bounds))] - bounds[0]
        return int(own[np.argsort(workload.time_us[own], kind="stable")[0]]) if len(own) else None

    def _bare(self, workload: Workload) -> Located | None:
        if self._trials.baseline_us is None:
            return None
        times = self._trials.baseline_us[workload.trial_rows]
        times = times[times > 0]
        return Located(Baseline(None, float(np.median(times)), "marked")) if len(times) else None


def baseline_offers(workloads: Workloads) -> list[BaselineOffer]:
    """Configurations that people often mean by "before". They are offered, never assumed."""
    trials = workloads.trials
    if trials.provenance.winners_only or not trials.params or not trials.ran.any():
        return []
    first_row = int(trials.ran.argmax())
    workload = workloads[int(workloads.workload_of_trial[first_row])]
    first, smallest = trials.config(first_row), workload.config(int(workload.ran.argmax()))
    offers = [BaselineOffer(Message("baseline.first"), first), BaselineOffer(Message("baseline.smallest"), smallest)]
    return offers[:1] if first == smallest else offers


def file_names(trials: Trials) -> str:
    return ", ".join(map(show_value, _some(trials.source.levels)))


def _find(workload: Workload, wanted: Config, source: BaselineSource, fallback: Config) -> Located:
    found = workload.matching(wanted)
    if len(found) > 1 and fallback and len(filled := workload.matching(fallback | wanted)) == 1:
        found = filled
    if len(found) > 1:
        # Where parameters are conditional, a configuration that has none of the others is the one that was meant.
        exact = found[(workload.codes[found] >= 0).sum(axis=1) == len(wanted)]
        found = exact if len(exact) else found
    if len(found) == 1:
        return _tried(workload, int(found[0]), source)
    varies = (workload.codes[found] != workload.codes[found[:1]]).any(axis=0) if len(found) else ()
    open_names = tuple(name for name, is_open in zip(workload.names, varies, strict=False) if is_open)
    return Located(Baseline(wanted, None, source), None, open_names)


def _tried(workload: Workload, index: int, source: BaselineSource) -> Located:
    if workload.ran[index]:
        return Located(Baseline(workload.config(index), float(workload.time_us[index]), source), index)
    return Located(Baseline(workload.config(index), None, source, workload.failure(index) or "failed"), index)


def _own(config: Config, workload: Workload) -> Config:
    return {name: config[name] for name in workload.names if name in config}


def _check_names(config: Config, trials: Trials) -> None:
    varies = {column.name: len(set(column.examples)) > 1 for column in trials.provenance.columns}
    varies |= dict.fromkeys(trials.shape, False)  # each shape has its own baseline
    for name in (name for name in config if name not in trials.params):
        other = find_name(name, varies)
        # A parameter that never varies may have been read as part of the shape, or left out: naming it does no harm.
        if other is None or varies[other] or not config.keys() & trials.params.keys():
            hint = suggestion(name, trials.params) if other is None else Message("baseline.read_otherwise")
            raise InputError(about_file(file_names(trials), Message("baseline.no_parameter", name=name, hint=hint)))


def _some(values: tuple[Value, ...]) -> list[Value]:
    return [*values[:MOST_LISTED], *["…"] * (len(values) > MOST_LISTED)]

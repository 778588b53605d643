"""The workloads of a run that `measure` timed. Their figures come from those runs, and the log only guides them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np

from attribution.measuring.choice import is_confirmed, worths
from attribution.measuring.earlier import Earlier
from attribution.measuring.measurement import Measurement, Question
from attribution.measuring.notes import Margins, MeasuredNotes
from attribution.measuring.runs import Key, Run, key_of
from attribution.models.surrogate.estimates import Z90
from attribution.records.sheet_columns import BENCHMARK, PURPOSE, SITTING
from attribution.records.trials import Trials
from attribution.records.values import Config
from attribution.records.workloads import Workload
from attribution.retrospective.tuning import TuningRun
from attribution.split.baseline import Located
from attribution.split.contributions import Split, known
from attribution.split.separation import Separation
from attribution.timing.verdict import Noise, NoiseVerdict

FEWEST_TO_LEARN = 10  # configurations in a log, for its surrogate to be asked


class Log:
    """A run's trials apart from those that `measure` made."""

    def __init__(self, whole: TuningRun) -> None:
        rows = np.flatnonzero(~whole.merged.is_in_turn)
        is_whole = len(rows) == len(whole.merged)
        self.run = whole if is_whole else replace(whole, merged=whole.merged.take(rows)) if len(rows) else None
        self._earlier: dict[str, Earlier] = {}

    def earlier(self, key: str) -> Earlier:
        if key not in self._earlier:
            self._earlier[key] = (
                self._of(self.run, self._indices[key]) if self.run and key in self._indices else Earlier()
            )
        return self._earlier[key]

    def _of(self, run: TuningRun, index: int) -> Earlier:
        workload, workloads = run.workloads[index], run.workloads
        family = workloads.family_of[workloads.workload_of_config] == workloads.family_of[index]
        can_teach = np.isfinite(workloads.time_us[family]).sum() >= FEWEST_TO_LEARN and workload.ran.sum() > 1
        can_teach &= not run.trials.provenance.biased_sample
        return Earlier(
            workload, (lambda: run.surrogate) if can_teach else None, self._separation.conditionals(workload)
        )

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {logged_key(self.run, one): one.index for one in self.run.timing.logged} if self.run else {}

    @cached_property
    def _separation(self) -> Separation:
        assert self.run
        return Separation(self.run.workloads)


@dataclass(frozen=True)
class _Retimed(Workload):
    """Its best was chosen among fresh times, so one that was lucky in the log does not take its place."""

    chosen: int = 0

    @cached_property
    def best(self) -> int:
        return self.chosen


class Measured:
    def __init__(self, measurement: Measurement, believed: Workload, located: Located) -> None:
        self._measurement, self._believed, self._baseline = measurement, believed, located.baseline
        self._index = Earlier(believed).index_of

    @property
    def is_whole(self) -> bool:
        """Whether both ends have a time that is believed."""
        measurement = self._measurement
        return measurement.has_answer and None not in map(
            self._index, (measurement.question.baseline, measurement.best)
        )

    @cached_property
    def workload(self) -> Workload:
        """What `measure` timed has those times, and the rest is put on their scale."""
        believed, times = self._believed, self._measurement.times
        indices = list(map(self._index, times.configs))
        own = [place for place, index in enumerate(indices) if index is not None]
        timed = np.array([indices[place] for place in own])
        time_us, se = believed.time_us.copy(), believed.se.copy()
        time_us *= self._scale(float(np.median(times.log_time[own] - np.log(time_us[timed]))))
        time_us[timed], se[timed] = np.exp(times.log_time[own]), np.sqrt(times.covariance.diagonal()[own])
        time_us[[index for run in self._measurement.failed.values() if (index := self._index(run.config))]] = np.nan
        fields = {field: getattr(believed, field) for field in Workload.__dataclass_fields__}
        fields |= {"time_us": time_us, "se": se, "tilt": None, "chosen": self._index(self._measurement.best)}
        return _Retimed(**fields)

    @property
    def located(self) -> Located:
        index = self._index(self._measurement.question.baseline)
        time_us = float(self.workload.time_us[index])
        return Located(msgspec.structs.replace(self._baseline, time_us=time_us, failure=None, is_suspect=False), index)

    @property
    def verdict(self) -> tuple[NoiseVerdict, Noise]:
        measurement = self._measurement
        faster: NoiseVerdict = "faster" if measurement.times.freedom else "noise_unknown"
        return faster if measurement.is_faster else "within_noise", Noise(measurement.luck, measurement.gain[1], False)

    @property
    def split(self) -> Split | None:
        return self._measurement.estimate.split if self._measurement.is_faster else None

    def next_experiments(self, count: int) -> list[Config]:
        if not (self.split and self.split.trust):
            return []
        mixes = self.split.mixes
        worth = np.where(mixes.missing & mixes.weights.any(axis=0), worths(self._measurement), -np.inf)
        return [mixes.config(mix) for mix in np.argsort(-worth, kind="stable")[:count] if worth[mix] > -np.inf]

    def notes(self) -> MeasuredNotes:
        measurement, times, question = self._measurement, self._measurement.times, self._measurement.question
        gain, spread = measurement.gain
        return MeasuredNotes(
            runs=sum(run.purpose != "warm-up" for run in measurement.runs),
            is_settled=is_confirmed(measurement),
            speedup=_interval(gain, spread),
            baseline_us=self._interval_of(question.baseline),
            best_us=self._interval_of(measurement.best),
            margins=self._margins(self.split) if self.split else [],
            noise=times.noise if times.freedom else None,
            drift=times.drift,
            interrupted=times.interrupted,
            log_shift=self._log_shift,
            target=question.target,
            target_loss=known(measurement.log_time(question.target) - measurement.log_time(measurement.best)),
            is_lead_sure=key_of(question.target) in measurement.ran and measurement.is_lead_sure,
        )

    def _scale(self, of_believed: float) -> float:
        """The review's scale is near the log's. Against the log's own times, today's offset is known better."""
        earlier = self._measurement.question.earlier
        if earlier.workload is None or self._log_shift is None:
            return math.exp(of_believed)
        logged = [(earlier.log_time(config), self._index(config)) for config in earlier.fastest(20)]
        apart = [own - math.log(self._believed.time_us[index]) for own, index in logged if index is not None]
        return math.exp(self._log_shift + np.nanmedian(apart))

    @cached_property
    def _log_shift(self) -> float | None:
        times, earlier = self._measurement.times, self._measurement.question.earlier
        shifts = times.log_time - list(map(earlier.log_time, times.configs))
        return float(np.nanmedian(shifts)) if np.isfinite(shifts).any() else None

    def _interval_of(self, config: Config) -> tuple[float, float]:
        times = self._measurement.times
        place = times.place_of(config)
        return _interval(times.log_time[place], math.sqrt(times.covariance[place, place]))

    def _margins(self, split: Split) -> list[Margins]:
        mixes, times = split.mixes, self._measurement.times

        def margin(mix: int, end: int) -> float | None:
            places = [times.places.get(key_of(mixes.config(one))) for one in (mix, end)]
            return None if places[0] is None or places[1] is None else Z90 * times.lead(places[0], places[1])[1]

        singles = zip(mixes.names, *mixes.singles(), strict=True)
        return [Margins(names, margin(alone, 0), margin(reverted, -1)) for names, alone, reverted in singles]


class Measurements:
    def __init__(self, run: TuningRun) -> None:
        self._run, self._log, self._is_in_turn = run, Log(run), run.merged.is_in_turn

    def of(self, workload: Workload, located: Located | None) -> Measured | None:
        """None unless `measure` timed it against this baseline."""
        runs, baseline = self._runs(workload.index), located.baseline.params if located else None
        targets = [run.config for run in runs if run.purpose == "target"]
        starts = {run.key for run in runs if run.purpose in ("warm-up", "baseline")}
        if not (located and baseline and targets and key_of(baseline) in starts):
            return None
        earlier = self._log.earlier(logged_key(self._run, self._run.timing.logged[workload.index]))
        question = Question(baseline, targets[-1], earlier, barred_in(self._run, workload.index))
        measured = Measured(Measurement(question, runs, runs[-1].sitting, runs[-1].number + 1), workload, located)
        return measured if measured.is_whole else None

    def _runs(self, workload: int) -> list[Run]:
        timing = self._run.timing
        rows = timing.logged[workload].trial_rows
        is_aside = timing.marks.kind.take(rows).where(lambda kind: kind == "by_hand")
        return runs_in(timing.trials, rows[self._is_in_turn[rows] & ~is_aside].tolist())


def runs_in(trials: Trials, rows: list[int]) -> list[Run]:
    """Those of the benchmark that was used last, in the order that they were made."""
    runs = {row: _run_at(trials, row) for row in rows}
    rows, benchmarks = sorted(rows, key=lambda row: (runs[row].sitting, runs[row].number)), trials.turn[BENCHMARK].codes
    return [runs[row] for row in rows if benchmarks[row] == benchmarks[rows[-1]]]


def logged_key(run: TuningRun, logged: Workload) -> str:
    """Its key without a column that the review added to tell set-ups apart."""
    return replace(logged, trials=run.merged).key


def barred_in(run: TuningRun, workload: int) -> frozenset[Key]:
    """The configurations that are suspects, and have no time that is believed."""
    believed = Earlier(run.workloads[workload])
    suspects = (one.params for one in run.timing.suspects(workload) if one.code != "cold_start")
    return frozenset(key_of(config) for config in suspects if math.isnan(believed.log_time(config)))


def _run_at(trials: Trials, row: int) -> Run:
    assert trials.sheet_number is not None
    purpose, sitting = (trials.turn[name].value(row) for name in (PURPOSE, SITTING))
    time_us = known(float(trials.time_us[row]))
    return Run(
        trials.config(row), purpose, int(trials.sheet_number[row]), str(sitting), time_us, trials.failure.value(row)
    )


def _interval(log_figure: float, spread: float) -> tuple[float, float]:
    return math.exp(log_figure - Z90 * spread), math.exp(log_figure + Z90 * spread)

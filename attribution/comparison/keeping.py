"""Whether a workload's old winner can stay, and the runs that would settle it."""

import math
from dataclasses import dataclass

import numpy as np

from attribution.comparison.effects import Effects, having
from attribution.comparison.estimates import can_model
from attribution.comparison.pairing import Pairing, WorkloadPair
from attribution.comparison.report import Decision, LossEstimate
from attribution.models.surrogate.estimates import Z90, Prediction
from attribution.records.messages import Message, failure_reason
from attribution.records.values import Config, is_continuous
from attribution.records.workloads import Indices, Workload
from attribution.retrospective.tuning import TuningRun
from attribution.timing.noise import TIE, judge

ENOUGH_SHARED = 20  # configurations; with as many, a value that a third of them have shows a change of 10%
LIKELY_TO_RUN = 0.9
MOST_PROMISING, MOST_CANDIDATES = 6, 200


@dataclass(frozen=True)
class Keeping:
    decision: Decision
    reason: str  # names its sentence
    kept_us: float | None = None
    loss: float | None = None
    estimate: LossEstimate | None = None
    failure: Message | None = None


def keeping_of(pairing: Pairing, pair: WorkloadPair, effects: Effects | None) -> Keeping:
    if pair.new.best is None:
        return Keeping("unsure", "never_ran") if pair.old.best is None else Keeping("broken", "nothing_runs")
    if pair.old.best is None:
        return Keeping("retune", "runs_now")
    if pair.kept is None:
        return _estimated(pairing, pair, effects)
    if not pair.new.ran[pair.kept]:
        return Keeping(
            "retune", "fails", failure=failure_reason(pair.new.failure(pair.kept) or Message("failure.unstated"))
        )
    return _measured(pair, pair.kept, pair.new.best, effects)


def promising(pair: WorkloadPair, effects: Effects | None) -> Indices:
    """The old run's configurations that the new one left out, and that should now beat its best."""
    if not effects or pair.new.best is None or pair.unshared_params:
        return pair.not_run_again[:0]
    expected = pair.old.time_us[pair.not_run_again] * np.exp(effects.expected(pair.old, pair.not_run_again))
    fastest = np.argsort(expected, kind="stable")[:MOST_PROMISING]
    return pair.not_run_again[fastest[expected[fastest] * (1 + TIE) < pair.new.time_us[pair.new.best]]]


def is_sparse(pair: WorkloadPair) -> bool:
    """Whether running more of the old configurations would tell much more."""
    shared = len(pair.change)
    return pair.is_timed and shared < ENOUGH_SHARED and len(pair.not_run_again) > shared


def settling_runs(pair: WorkloadPair, effects: Effects | None, keeping: Keeping) -> list[Config]:
    """Both winners lead, so that the new times are put on the scale of the new run."""
    hopeful, old_best, new_best = promising(pair, effects).tolist(), pair.old.best, pair.new.best
    is_open = keeping.decision == "unsure" or keeping.estimate or hopeful or is_sparse(pair)
    if not is_open or old_best is None or new_best is None or pair.unshared_params:
        return []
    own = [*[old_best] * (not keeping.failure and pair.kept != new_best), *hopeful]
    own = _covering(pair, list(dict.fromkeys(own))) if is_sparse(pair) else list(dict.fromkeys(own))
    return [*map(pair.as_new, own[:1]), pair.new.config(new_best), *map(pair.as_new, own[1:])]


def _measured(pair: WorkloadPair, kept: int, best: int, effects: Effects | None) -> Keeping:
    new = pair.new
    if new.trials.provenance.untimed:
        return Keeping("keep", "same") if len(new) == 1 else Keeping("unsure", "not_run")
    times = float(new.time_us[kept]), float(new.time_us[best])
    figures = times[0], times[0] / times[1] - 1
    if figures[1] <= TIE:
        if len(promising(pair, effects)) or _slowed_alone(pair):
            return Keeping("unsure", "little_tried", *figures)
        return Keeping("keep", "same" if kept == best else "close", *figures)
    between = effects.noise if effects else math.nan
    first, second = (between if math.isnan(se) else se for se in new.se[[kept, best]].tolist())
    drift = 0 if new.tilt is None else float(new.tilt[kept] - new.tilt[best])
    rivals = int(np.count_nonzero(new.time_us <= times[0]))  # luck could have crowned any of those ahead of it
    verdict, noise = judge(times, (first, second), rivals, new.trials.provenance.resolution_us, drift)
    if verdict == "within_noise" or (verdict == "noise_unknown" and noise.borderline):
        return Keeping("unsure", "noisy", *figures)
    return Keeping("retune", "costs", *figures)


def _slowed_alone(pair: WorkloadPair) -> bool:
    """The winner is slower, and too few of the others were run to say whether they are too."""
    if not (pair.is_timed and is_sparse(pair)) or pair.new.trials.provenance.winners_only or can_model(pair.new):
        return False
    return bool(pair.new.time_us[pair.kept] > pair.old.time_us[pair.old.best] * (1 + TIE))


def _estimated(pairing: Pairing, pair: WorkloadPair, effects: Effects | None) -> Keeping:
    assert pair.old.best is not None and pair.new.best is not None
    if pair.unshared_params:
        return Keeping("unsure", "other_space")
    if effects and effects.basis == "measured" and not is_sparse(pair) and math.isfinite(effects.spread):
        times = _carried_over(pair, effects) * np.exp(np.array([0, -1, 1]) * Z90 * effects.spread)
        is_safe = not len(pair.newly_failing[0])
    elif can_model(pair.new):
        found = _predicted(pairing.new.run, pair.new, pair.as_new(pair.old.best))
        if found.time_us is None:
            return Keeping("retune", "fails", failure=found.failure)
        times = np.array([found.time_us, found.low_us, found.high_us])
        is_safe = found.chance >= LIKELY_TO_RUN
        if effects:  # the model draws any winner towards its neighbours, yet the old run measured it
            before = _carried_over(pair, effects)
            times = np.array([before, min(before, times[1]), max(before, times[2])])
    else:
        return Keeping("unsure", "not_run")
    estimate = LossEstimate(*(times / pair.new.time_us[pair.new.best] - 1).tolist())
    if not _has_tried_values(pair):
        return Keeping("unsure", "not_run")
    if estimate.high <= TIE and is_safe and not _is_overtaken(pair, effects):
        return Keeping("keep", "estimated_close", estimate=estimate)
    if estimate.low > TIE:
        return Keeping("retune", "estimated_costs", estimate=estimate)
    return Keeping("unsure", "not_run", estimate=estimate)


def _carried_over(pair: WorkloadPair, effects: Effects) -> float:
    """The old winner's time, changed as those of the other configurations did."""
    winner = np.array([pair.old.best])
    return float((pair.old.time_us[winner] * np.exp(effects.expected(pair.old, winner)))[0])


def _predicted(run: TuningRun, workload: Workload, config: Config) -> Prediction:
    from attribution.models.surrogate.prediction import predict  # it loads SciPy

    return predict(run.surrogate.model(int(run.surrogate.family_of[workload.index])), workload.shape, [config])[0]


def _has_tried_values(pair: WorkloadPair) -> bool:
    """Whether the new run timed each value of the old winner, in whatever company."""
    config, timed = pair.old.config(pair.old.best or 0), np.flatnonzero(pair.new.ran)
    own = [
        name for name, column in zip(pair.new.names, pair.new.columns, strict=True) if not is_continuous(column.levels)
    ]
    return all(having(pair.new, timed, (name, config[name])).any() for name in own if name in config)


def _is_overtaken(pair: WorkloadPair, effects: Effects | None) -> bool:
    """Whether a value of the old winner lost against the rest, so that one that neither run chose may lead now."""
    winner = np.array([pair.old.best])
    moves = effects.moved if effects else []
    return any(having(pair.old, winner, (move.param, move.value))[0] == (move.log_change > 0) for move in moves)


def _covering(pair: WorkloadPair, chosen: list[int]) -> list[int]:
    """Adds, one at a time, the fast configuration whose values the runs share least."""
    codes, candidates = pair.old.codes, pair.not_run_again[: max(len(pair.not_run_again) // 2, ENOUGH_SHARED)]
    candidates = candidates[:: len(candidates) // MOST_CANDIDATES + 1]
    candidates = candidates[~np.isin(candidates, chosen)]
    uses = np.zeros(codes[candidates].shape)
    for known in {*pair.timed[0].tolist(), *chosen}:
        uses += codes[candidates] == codes[known]
    left = np.ones(len(candidates), dtype=bool)
    for _ in range(min(ENOUGH_SHARED - len(pair.change) - len(chosen), len(candidates))):
        pick = int(((1 / (1 + uses)).sum(axis=1) * left).argmax())
        chosen, left[pick] = [*chosen, int(candidates[pick])], False
        uses += codes[candidates] == codes[candidates[pick]]
    return chosen

"""The mixes of a baseline and a best: which were measured, and which parameters can only move together."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress

import numpy as np

from attribution.models.conditional import Conditional
from attribution.records.trials import Floats
from attribution.records.values import Config
from attribution.records.workloads import Codes, Flags, Indices, Workload
from attribution.split.parts import MOST_CHANGED
from attribution.split.separation import Separation
from attribution.split.weights import all_mixes, order_weights, path_weights, sampled_orders

Groups = list[list[int]]  # positions in workload.names
NOT_TRIED = -1
MOST_EXACT = 14  # groups; past this, or with more mixes to estimate than a sample holds, orders are sampled
MOST_ESTIMATED = 1024
MOST_STOPS = 4096


@dataclass(frozen=True)
class Mixes:
    """Every array has one entry per mix. The first mix is the baseline and the last is the best."""

    workload: Workload
    baseline: int
    best: int
    groups: Groups
    members: Flags  # mixes x groups: whether the group has the best's value
    index: Indices  # the workload's configuration, or NOT_TRIED
    paths: Indices | None = None  # the sampled orders, where there are too many groups for all of them
    conditionals: Sequence[Conditional] = ()  # every mix respects them

    @property
    def names(self) -> list[list[str]]:
        return [[self.workload.names[position] for position in group] for group in self.groups]

    def switches(self, names: list[str]) -> list[str]:
        """Of a group, those that switch the rest on or off. None unless that alone holds the group together."""
        own = [one for one in self.conditionals if one.name in names and set(one.switches) & set(names)]
        switches = [name for name in names if all(one.name != name for one in own)]
        return switches if all(any(name in one.switches for one in own) for name in switches) else []

    @cached_property
    def log_time(self) -> Floats:
        """NaN where the mix failed or was not tried."""
        return np.where(self.index == NOT_TRIED, np.nan, np.log(self.workload.time_us[self.index]))

    @cached_property
    def missing(self) -> Flags:
        """Not tried, and might run: in a complete sweep, what is absent cannot be built."""
        return (self.index == NOT_TRIED) & (not self.workload.trials.provenance.complete)

    @cached_property
    def may_run(self) -> Floats:
        return (np.isfinite(self.log_time) | self.missing).astype(float)

    @cached_property
    def weights(self) -> Floats:
        """Groups x mixes, taking every missing mix to run; all zero where no order does."""
        weights = self.weights_for(self.may_run)
        return np.zeros(self.members.shape[::-1]) if weights is None else weights

    def weights_for(self, runs: Floats) -> Floats | None:
        return order_weights(runs) if self.paths is None else path_weights(self.members, self.paths, runs)

    def codes_with(self, moved: list[int]) -> Codes:
        codes = self.workload.codes[self.baseline].copy()
        codes[moved] = self.workload.codes[self.best, moved]
        return codes

    def config(self, mix: int) -> Config:
        return self.configs([mix])[0]

    def configs(self, mixes: Indices | Flags | list[int]) -> list[Config]:
        positions = [position for group in self.groups for position in group]
        members = self.members[mixes].repeat(list(map(len, self.groups)), axis=1)
        moved = np.zeros((len(members), len(self.workload.names)), dtype=bool)
        moved[:, positions] = members
        codes = self.workload.codes
        return self.workload.decode_all(np.where(moved, codes[self.best], codes[self.baseline]))

    def singles(self) -> tuple[Indices, Indices]:
        """For each group, the mix with only it changed, and the mix with only it reverted."""
        if self.paths is None:
            bits = 1 << np.arange(len(self.groups))
            return bits, len(self.members) - 1 - bits
        sizes = self.members.sum(axis=1, keepdims=True)
        alone, reverted = self.members & (sizes == 1), ~self.members & (sizes == len(self.groups) - 1)
        return alone.argmax(axis=0), reverted.argmax(axis=0)


def find_mixes(workload: Workload, baseline: int, best: int, separation: Separation) -> Mixes | None:
    """Every mix of the result's groups can exist, and some order of them always runs. None past `MOST_CHANGED`."""
    if np.count_nonzero(workload.codes[baseline] != workload.codes[best]) > MOST_CHANGED:
        return None
    mixes = _each_apart(workload, baseline, best, MOST_ESTIMATED)
    if np.isfinite(mixes.log_time).all():
        return mixes
    tied = _tied_moves([position for (position,) in mixes.groups], partial(separation.tied, workload))
    return _regrouped(mixes, list(tied), separation.conditionals(workload), MOST_ESTIMATED)


def mixes_to_run(workload: Workload, baseline: int, best: int, conditionals: Sequence[Conditional]) -> Mixes:
    """Where runs are still to come: parameters that have not yet varied apart stay apart, and more is laid out."""
    return _regrouped(_each_apart(workload, baseline, best, 2**MOST_EXACT), [], conditionals, 2**MOST_EXACT)


def _each_apart(workload: Workload, baseline: int, best: int, most_missing: int) -> Mixes:
    changed = np.flatnonzero(workload.codes[baseline] != workload.codes[best]).tolist()
    return _lay_out(workload, baseline, best, most_missing, [[position] for position in changed])


def _regrouped(mixes: Mixes, moves: list[Flags], conditionals: Sequence[Conditional], most_missing: int) -> Mixes:
    lay_out = partial(_lay_out, mixes.workload, mixes.baseline, mixes.best, most_missing)
    if moves := [*moves, *(_switched_moves(mixes, conditionals) if conditionals else ())]:
        mixes = lay_out(_join(mixes.groups, np.array(moves)))
    while not mixes.weights.any():
        mixes = lay_out(_join(mixes.groups, _forced_moves(mixes)))
    return replace(mixes, conditionals=conditionals) if conditionals else mixes


def _lay_out(workload: Workload, baseline: int, best: int, most_missing: int, groups: Groups) -> Mixes:
    tried, members = _tried_mixes(workload, baseline, best, groups)
    missing = 0 if workload.trials.provenance.complete else 2 ** len(groups) - len(tried)
    if len(groups) <= MOST_EXACT and missing <= most_missing:
        index = np.full(2 ** len(groups), NOT_TRIED)
        index[members @ (1 << np.arange(len(groups)))] = tried
        return Mixes(workload, baseline, best, groups, all_mixes(len(groups)), index)
    running = members[workload.ran[tried]]
    is_constrained = not missing and len(running) < 2 ** len(groups)
    sampled, paths = sampled_orders(len(groups), running if is_constrained else None)
    known = {row.tobytes(): config for row, config in zip(members, tried.tolist(), strict=True)}
    index = np.array([known.get(row.tobytes(), NOT_TRIED) for row in sampled])
    return Mixes(workload, baseline, best, groups, sampled, index, paths)


def _tried_mixes(workload: Workload, baseline: int, best: int, groups: Groups) -> tuple[Indices, Flags]:
    """The configurations that are mixes, and which groups have moved in each."""
    at_best = workload.codes == workload.codes[best]
    tried = np.flatnonzero((at_best | (workload.codes == workload.codes[baseline])).all(axis=1))
    at_best = at_best[tried]
    for group in groups:
        if len(group) > 1:
            whole = (at_best[:, group] == at_best[:, group[:1]]).all(axis=1)
            tried, at_best = tried[whole], at_best[whole]
    return tried, at_best[:, [group[0] for group in groups]]


def _tied_moves(changed: list[int], tied: Callable[[int, int], bool]) -> Iterator[Flags]:
    for place, position in enumerate(changed):
        partner = next((other for other in changed[:place] if tied(other, position)), None)
        if partner is not None:
            yield np.isin(changed, [partner, position])


def _switched_moves(mixes: Mixes, conditionals: Sequence[Conditional]) -> Iterator[Flags]:
    """A setting moves with its switches, where apart it could be set while off or blank while on."""
    changed = [name for (name,) in mixes.names]
    before, after = map(mixes.workload.config, (mixes.baseline, mixes.best))
    for conditional in conditionals:
        names = [name for name in (conditional.name, *conditional.switches) if name in changed]
        moved = (compress(names, taken) for taken in all_mixes(len(names)))
        if not all(conditional.allows(before | {name: after.get(name) for name in some}) for some in moved):
            yield np.isin(changed, names)


def _forced_moves(mixes: Mixes) -> Flags:
    """Moves x groups: the steps that change several groups at once, on the routes with the most steps that run."""
    if mixes.paths is None:
        stops = mixes.members[mixes.may_run > 0]
    else:
        tried, members = _tried_mixes(mixes.workload, mixes.baseline, mixes.best, mixes.groups)
        stops = members[mixes.workload.ran[tried]]
    stops = stops[np.argsort(stops.sum(axis=1), kind="stable")]
    stops = np.concatenate([stops[:-1][:MOST_STOPS], stops[-1:]])
    leads_to = stops.astype(np.float32) @ (~stops).T.astype(np.float32) == 0
    np.fill_diagonal(leads_to, False)
    before, after = _depths(leads_to), _depths(leads_to.T[::-1, ::-1])[::-1]
    start, end = np.nonzero(leads_to & (before[:, None] + 1 + after == before[-1]))
    moves = stops[end] & ~stops[start]
    forced = moves[moves.sum(axis=1) > 1]
    # Orders do run, but so few that the sample held none of them.
    return forced if len(forced) else np.atleast_2d(moves[:2].any(axis=0))


def _depths(leads_to: Flags) -> Indices:
    depths = np.zeros(len(leads_to), dtype=np.intp)
    for stop in range(1, len(depths)):
        depths[stop] = depths[leads_to[:, stop]].max() + 1
    return depths


def _join(groups: Groups, moves: Flags) -> Groups:
    label = np.arange(len(groups))
    for move in np.unique(moves, axis=0):
        label[np.isin(label, label[move])] = label[move].min()
    joined = [[groups[member] for member in np.flatnonzero(label == name)] for name in np.unique(label)]
    return [sorted(position for group in parts for position in group) for parts in joined]

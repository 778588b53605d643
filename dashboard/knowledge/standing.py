"""Which configuration stands as a shape's best, once newer runs have had their say."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from attribution.records.column import Column
from attribution.records.messages import NOTHING, Message, variant
from attribution.records.names import plain_name
from attribution.records.toolchain import Toolchain, changed_tools, show_toolchain
from attribution.records.trials import Floats
from attribution.records.values import Config, Value, identity
from attribution.records.workloads import Flags, Indices
from attribution.text.strings import folded
from dashboard.knowledge.shape_results import ShapeResult, SourceReport

MARGIN = math.log(1.1)  # a time that is less than 10% off still holds
MOST_LINKS = 20  # runs that are searched for a shared configuration
MOST_REPORTS, MOST_TRIALS = 1000, 3_000_000
Ids = NDArray[np.int64]


class Measurement(NamedTuple):
    result: ShapeResult
    params: Config
    time_us: float


class Standing(NamedTuple):
    best: Measurement | None  # None where nothing runs any more
    warning: Message = NOTHING  # what became of an earlier winner


class Trialbook:
    """The trials of the newest reports, with each configuration named alike in all of them."""

    def __init__(self, results: list[ShapeResult]) -> None:
        """`results` is newest first."""
        self.sources: dict[SourceReport, None] = {}
        trials = 0
        for source in dict.fromkeys(result.source for result in results):
            if len(self.sources) < MOST_REPORTS and trials < MOST_TRIALS and source.has_trials:
                self.sources[source] = None
                trials += source.report.trial_count
        self._ids: dict[SourceReport, Ids] = {}

    def standing(self, results: list[ShapeResult], tools: Toolchain | None = None) -> Standing:
        """Of one shape's results, newest first, with these tools or else the newest that ran it."""
        results = _comparable([result for result in results if result.source in self.sources] or results[:1])
        if len(results) == 1:
            return Standing(_winner(results[0]))
        tools = tools or next((result.source.tools for result in results if result.source.tools), {})
        counts = [not changed_tools(tools, result.source.tools) for result in results]
        return _Record(results, list(map(self._ids_of, results)), np.array(counts)).standing(tools)

    def _ids_of(self, result: ShapeResult) -> Ids:
        source = result.source
        if source not in self._ids:
            workloads = source.workloads
            self._ids[source] = np.zeros(len(workloads.rows), dtype=np.int64)
            for codes, (name, column) in zip(workloads.codes.T, workloads.trials.params.items(), strict=True):
                if plain_name(name) not in self._fixed:
                    self._ids[source] += _hashes(name, column)[codes]
        return self._ids[source][source.span(result.position)]

    @cached_property
    def _fixed(self) -> set[str]:
        """Parameters that never vary, which some logs leave out."""
        seen: dict[str, set[str]] = defaultdict(set)
        for source in self.sources:
            for name, column in source.workloads.trials.params.items():
                seen[plain_name(name)].update(map(_spelling, column.levels))
        return {name for name, values in seen.items() if len(values) == 1}


class _Record:
    """Every time that one shape's results hold: an entry for each configuration of each result."""

    def __init__(self, results: list[ShapeResult], ids: list[Ids], counts: Flags) -> None:
        spans = [(result.source, result.source.span(result.position)) for result in results]
        self._results, self._bounds = results, np.cumsum([0, *map(len, ids)])
        self._spans = list(map(slice, self._bounds, self._bounds[1:]))
        self._time_us = np.concatenate([source.workloads.time_us[span] for source, span in spans])
        self._counts = np.repeat(counts, np.diff(self._bounds))
        self._stamps = np.concatenate([source.config_stamps[span] for source, span in spans])
        order = np.lexsort((-self._stamps, ~self._counts))
        _, first, self._config = np.unique(np.concatenate(ids)[order], return_index=True, return_inverse=True)
        self._config = self._config[np.argsort(order)]
        self._newest: Indices = order[first][self._config]
        self._is_newest = self._newest == np.arange(len(order))

    def standing(self, tools: Toolchain) -> Standing:
        expected = np.where(self._is_newest & self._counts, self._expected_us(), np.nan)
        best = None if np.isnan(expected).all() else self._confirmed(int(np.nanargmin(expected)))
        warnings = (self._fate(winner, best, tools) for winner in self._winners())
        return Standing(None if best is None else self._measurement(best), next(filter(None, warnings), NOTHING))

    def _expected_us(self) -> Floats:
        """What a run timed, and no newer one did, has slowed as much as the configurations that link the two."""
        expected, today = self._time_us.copy(), np.full(self._config.max() + 1, np.nan)
        waiting = [own for own in self._spans if self._counts[own.start]]
        waiting.sort(key=lambda own: -np.median(self._stamps[own]))
        while waiting:
            # The newest that shares a time with those done so far or, failing that, the newest.
            factors = ((own, today[self._config[own]] / self._time_us[own]) for own in waiting[:MOST_LINKS])
            linked = ((own, float(np.nanmedian(each))) for own, each in factors if np.isfinite(each).any())
            own, factor = next(linked, (waiting[0], 1.0))
            waiting.remove(own)
            configs = self._config[own]
            today[configs] = np.where(np.isnan(today[configs]), self._time_us[own] * factor, today[configs])
            expected[own] *= max(1.0, factor)
        return expected

    def _confirmed(self, newest: int) -> int:
        """The fastest time of that configuration which its newest bears out."""
        own = np.flatnonzero((self._newest == newest) & self._counts)
        own = own[self._time_us[own] >= self._time_us[newest] * math.exp(-MARGIN)]
        return int(own[self._time_us[own].argmin()])

    def _winners(self) -> Iterable[int]:
        timed = (own for own in self._spans if np.isfinite(self._time_us[own]).any())
        return (int(own.start + np.nanargmin(self._time_us[own])) for own in timed)

    def _fate(self, winner: int, best: int | None, tools: Toolchain) -> Message | None:
        """Why a winner that was faster than the best is not the best."""
        newest, time_us = int(self._newest[winner]), self._time_us[winner]
        best_us = math.inf if best is None else self._time_us[best]
        if time_us >= best_us:
            return None
        was = self._measurement(winner)
        values = {"config": was.params, "old": was.result.source.timing.show(time_us)}
        if not self._counts[winner]:
            values |= {"then": show_toolchain(was.result.source.tools), "now": show_toolchain(tools)}
        upgraded = not self._counts[winner]
        result, index = self._located(newest)
        if self._counts[newest] and (failure := result.source.workloads[result.position].failure(index)):
            return Message(variant("best.failed", upgraded=upgraded), reason=" ".join(failure.split()), **values)
        if self._counts[newest] and math.log(self._time_us[newest] / time_us) > MARGIN:
            new = result.source.timing.show(self._time_us[newest])
            return Message(variant("best.slowed", upgraded=upgraded), new=new, **values)
        if (newest == winner or not self._counts[newest]) and math.log(best_us / time_us) > MARGIN:
            return Message(variant("best.not_run_again", upgraded=upgraded), **values)
        return None

    def _located(self, entry: int) -> tuple[ShapeResult, int]:
        number = int(self._bounds.searchsorted(entry, side="right")) - 1
        return self._results[number], entry - int(self._bounds[number])

    def _measurement(self, entry: int) -> Measurement:
        result, index = self._located(entry)
        return Measurement(result, result.source.workloads[result.position].config(index), float(self._time_us[entry]))


def _comparable(results: list[ShapeResult]) -> list[ShapeResult]:
    """Those of the best kind of measure. A failure is one in any."""
    timed = [result.source.timing for result in results if result.best_us is not None]
    measure = min(timed, key=lambda timing: timing.doubt).measure if timed else None
    return [result for result in results if result.best_us is None or result.source.timing.measure == measure]


def _winner(result: ShapeResult) -> Measurement | None:
    if result.best_us is None:
        return None
    return Measurement(result, msgspec.json.decode(result.best_params), result.best_us)


def _hashes(name: str, column: Column) -> Ids:
    """By code. Their sum over a configuration's parameters names it, and an empty or absent one adds nothing."""
    hashes = (0 if level is None else hash(f"{plain_name(name)}={_spelling(level)}") for level in column.levels)
    return np.array([*hashes, 0], dtype=np.int64)


def _spelling(value: Value) -> str:
    return folded(identity(int(value) if isinstance(value, bool) else value))

"""What a tuner's log already says about the mixes that are being measured."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from attribution.measuring.limits import Limits, fits, patterns_of, signs_of
from attribution.measuring.omens import by_absence, by_size
from attribution.measuring.process import Expectation, distances
from attribution.measuring.runs import Key, key_of
from attribution.measuring.span import Span
from attribution.models.conditional import Conditional
from attribution.records.column import ABSENT
from attribution.records.trials import Floats
from attribution.records.values import Config
from attribution.records.workloads import Flags, Indices, Workload
from attribution.split.weights import all_mixes

if TYPE_CHECKING:
    from attribution.models.surrogate.model import Surrogate

MOST_ANCHORS, MOST_FACTORS = 256, 48  # mixes that the surrogate is asked about; directions kept of its covariance
SMOOTH = 0.15  # the length of a change, in carrying its answer to the other mixes
LEAST_DOUBT = 0.1  # in log time: what the surrogate is sure of may still be off
MOST_TRIALS = 300  # of the log, as evidence on what fails
FORESEEN = 3  # the log odds that a pattern gains if the surrogate is sure that it fails


@dataclass(frozen=True)
class Earlier:
    """One workload as the log has it, before anything was measured. With no log it is empty."""

    workload: Workload | None = None
    surrogate: Callable[[], "Surrogate"] | None = None  # None where the log cannot teach one
    conditionals: Sequence[Conditional] = ()
    _foresights: dict[tuple[Key, Key], "Foresight"] = field(default_factory=dict)
    _indices: dict[Key, int | None] = field(default_factory=dict)

    def foresight(self, span: Span) -> "Foresight":
        return self._foresights.setdefault((key_of(span.near), key_of(span.far)), Foresight(self, span))

    def log_time(self, config: Config) -> float:
        """NaN where the log has none."""
        index = self.index_of(config)
        return np.nan if self.workload is None or index is None else float(np.log(self.workload.time_us[index]))

    def index_of(self, config: Config) -> int | None:
        if self.workload is not None and (key := key_of(config)) not in self._indices:
            found = np.flatnonzero((self.workload.codes == self.codes_of(config)).all(axis=1))
            self._indices[key] = int(found[0]) if len(found) else None
        return self._indices.get(key_of(config))

    def fastest(self, count: int) -> list[Config]:
        if (workload := self.workload) is None:
            return []
        return [workload.config(index) for index in self._ranked[:count].tolist() if workload.ran[index]]

    def codes_of(self, config: Config) -> np.ndarray:
        """A value that the log never had gets a code that no trial has."""
        columns = zip(self.workload.names, self.workload.columns, strict=True) if self.workload else ()
        codes = [(column.code_of(config.get(name)), config.get(name)) for name, column in columns]
        return np.array([code if code is not None else ABSENT - (value is not None) for code, value in codes])

    @cached_property
    def _ranked(self) -> np.ndarray:
        return np.argsort(self.workload.time_us if self.workload else [], kind="stable")


class Foresight:
    """Of the mixes of one span."""

    def __init__(self, earlier: Earlier, span: Span) -> None:
        self._earlier, self._workload, self._span = earlier, earlier.workload, span
        self._kept: tuple[bytes, Expectation] | None = None
        self.is_complete = bool(self._workload and self._workload.trials.provenance.complete)

    def of(self, bits: Flags) -> Expectation:
        if self._surrogate_says is None:
            return Expectation(bits, np.zeros(len(bits)), np.zeros((len(bits), 0)), np.ones(len(bits)))
        figures = np.exp(-distances(bits, self._anchors, np.full(bits.shape[1], SMOOTH))) @ self._surrogate_says[0]
        return Expectation(bits, figures[:, 0], figures[:, 2:], np.exp(figures[:, 1]))

    def of_all(self, bits: Flags) -> Expectation:
        """For the many mixes of a split, which seldom change."""
        if not self._kept or self._kept[0] != bits.tobytes():
            self._kept = bits.tobytes(), self.of(bits)
        return self._kept[1]

    @cached_property
    def tried(self) -> tuple[Flags, Flags]:
        """The mixes that ran in the log, and those that failed."""
        if self._workload is None:
            return (np.zeros((0, len(self._span.names)), dtype=bool),) * 2
        signs, agrees = self._trials
        is_mix = signs.all(axis=1) & agrees.all(axis=1)
        return signs[is_mix & self._workload.ran] > 0, signs[is_mix & ~self._workload.ran] > 0

    @cached_property
    def limits(self) -> Limits:
        changes = len(self._span.names)
        if self._workload is None or not self._workload.ran.any():
            return Limits(changes)
        patterns, rows = patterns_of(changes), np.flatnonzero(self._workload.ran)
        rows = rows[:: len(rows) // MOST_TRIALS + 1]
        sizes, (signs, agrees) = self._log_sizes(rows), self._trials
        evidence = by_absence(patterns, signs[rows], agrees[rows]) * by_size(patterns, sizes[:2], sizes[2:])
        return Limits(changes, evidence * np.exp(FORESEEN * self._risks(patterns)))

    def _log_sizes(self, rows: Indices) -> Floats:
        """The two ends and then these configurations x changes. Zero where a change is not always a positive number."""
        assert self._workload
        configs = [self._span.near, self._span.far, *map(self._workload.config, rows.tolist())]
        values = [[config.get(name) for name in self._span.names] for config in configs]
        sizes = np.array([[value if type(value) in (int, float) else 0 for value in row] for row in values], float)
        return np.log(np.where(((sizes > 0) & np.isfinite(sizes)).all(axis=0), sizes, 1))

    def _risks(self, patterns: Floats) -> Floats | float:
        """The surrogate's chance that a mix with each pattern fails."""
        if self._surrogate_says is None:
            return 0
        fitting = fits(patterns, signs_of(self._anchors))
        return fitting @ (1 - self._surrogate_says[1]) / np.maximum(fitting.sum(axis=1), 1)

    @cached_property
    def _trials(self) -> tuple[np.ndarray, Flags]:
        """For each of the log's configurations: its signs, and in which unchanged parameters it is like the ends."""
        assert self._workload
        names, codes = self._workload.names, self._workload.codes
        at_near, at_far = (codes == self._earlier.codes_of(end) for end in (self._span.near, self._span.far))
        signs = np.zeros((len(codes), len(self._span.names)), dtype=np.int8)
        for place, name in enumerate(self._span.names):
            if name in names:
                signs[:, place] = at_far[:, names.index(name)].astype(np.int8) - at_near[:, names.index(name)]
        return signs, at_near[:, [name not in self._span.names for name in names]]

    @cached_property
    def _anchors(self) -> Flags:
        changes = len(self._span.names)
        if 2**changes <= MOST_ANCHORS:
            return all_mixes(changes)
        # As in the orders of the changes, every number of them is as likely as any other.
        rng, singles = np.random.default_rng(0), np.eye(changes + 1, changes, dtype=bool)
        drawn = rng.random((MOST_ANCHORS, changes)) < rng.uniform(0.15, 0.85, (MOST_ANCHORS, 1))
        return np.unique(np.concatenate([singles, ~singles, drawn]), axis=0)

    @cached_property
    def _surrogate_says(self) -> tuple[Floats, Floats] | None:
        """Weights on the anchors that give the mean, log scale and factors anywhere; and their chances of running."""
        if self._workload is None or self._earlier.surrogate is None:
            return None
        anchors = self._anchors
        belief = self._earlier.surrogate().belief(self._workload, list(map(self._span.config, anchors)))
        sizes, directions = np.linalg.eigh(belief.covariance)
        factor = (directions * np.sqrt(sizes.clip(0)))[:, -MOST_FACTORS:]
        likeness = np.exp(-distances(anchors, anchors, np.full(anchors.shape[1], SMOOTH)))
        doubt = np.hypot(np.linalg.norm(factor, axis=1), LEAST_DOUBT)
        figures = np.column_stack([belief.mean - belief.mean.mean(), np.log(doubt / doubt.mean()), factor])
        return np.linalg.solve(likeness + 1e-8 * np.eye(len(anchors)), figures), belief.chance

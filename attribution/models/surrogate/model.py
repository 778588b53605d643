"""The surrogate of a run: fitted on first use, once for each family."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from attribution.models.families import families_of
from attribution.models.pool import UNSEEN, Pool
from attribution.models.surrogate.belief import Belief
from attribution.models.surrogate.fit import Fit, fit_pool
from attribution.models.surrogate.nearby import Neighbours
from attribution.models.surrogate.posterior import Posterior
from attribution.records.values import Config
from attribution.records.workloads import Indices, Workload, Workloads
from hwmodel.known import KnownHardware

# An exact process is cubic, so a large pool is cut into blocks of whole workloads, smaller the larger it is.
WHOLE_POOL = 2000
BLOCKS = [(12_000, 1500), (60_000, 700), (np.inf, 350)]
NEIGHBOURS = 700
NEIGHBOURS_EACH = 180  # of a configuration that is asked about alone
MOST_TOGETHER = 64
MOST_KEPT = 4  # models whose factors stay in memory


class Model:
    """One pool and its fit."""

    def __init__(self, pool: Pool, fit: Fit) -> None:
        self.pool, self.fit = pool, fit
        self._kept: tuple[int, Posterior] | None = None

    def belief(self, workload: int, shape: Config, configs: Sequence[Config]) -> Belief:
        """Of configurations that are compared with each other."""
        if self._has_block(workload):
            return self._of_block(workload).belief(workload, shape, configs)
        rows = Neighbours(self.pool, self.fit.encoder, shape).of(configs, NEIGHBOURS)
        return Posterior(self.fit, self.pool, rows).belief(workload, shape, configs)

    def beliefs_apart(self, workload: int, shape: Config, configs: Sequence[Config]) -> Iterator[Belief]:
        """A few at a time. Only the variances hold, but no answer depends on what else is asked."""
        neighbours = None if self._has_block(workload) else Neighbours(self.pool, self.fit.encoder, shape)
        for first in range(0, len(configs), MOST_TOGETHER):
            some = configs[first : first + MOST_TOGETHER]
            if neighbours is None:
                yield self._of_block(workload).belief(workload, shape, some)
            else:
                each = [neighbours.of([config], NEIGHBOURS_EACH) for config in some]
                rows = np.unique(np.concatenate(each))
                yield Posterior(self.fit, self.pool, rows).belief(
                    workload, shape, some, [*map(rows.searchsorted, each)]
                )

    def _of_block(self, workload: int) -> Posterior:
        block, kept = int(self._blocks[workload]), self._kept  # read once, as a server's threads share the model
        if not kept or kept[0] != block:
            first, end = self.pool.bounds[self._blocks.searchsorted([block, block + 1])]
            self._kept = kept = block, Posterior(self.fit, self.pool, self.pool.running(np.arange(first, end)))
        return kept[1]

    def _has_block(self, workload: int) -> bool:
        """Whether one factorisation serves every question about the workload."""
        counts = self.pool.ran_counts
        return self._total <= WHOLE_POOL or (workload != UNSEEN and 0 < counts[workload] <= NEIGHBOURS)

    @cached_property
    def _total(self) -> int:
        return int(self.pool.ran_counts.sum())

    @cached_property
    def _blocks(self) -> Indices:
        """Each workload's block. A workload too large for one ends the block before it and stands alone."""
        counts = self.pool.ran_counts
        if self._total <= WHOLE_POOL:
            return np.zeros(len(counts), dtype=np.intp)
        size = next(size for most, size in BLOCKS if self._total <= most)
        even = (counts.cumsum() - counts / 2) * np.ceil(self._total / size) // (self._total + 1)
        large = counts > NEIGHBOURS
        return np.append(0, (np.diff(even) > 0) | large[1:] | large[:-1]).cumsum()


class Surrogate:
    def __init__(self, workloads: Workloads, hardware: KnownHardware) -> None:
        self.workloads, self.families = workloads, families_of(workloads, hardware)
        self.family_of = np.full(len(workloads), UNSEEN)  # of each workload, by its place in `families`
        for number, family in enumerate(self.families):
            self.family_of[family.members] = number
        self.fits: dict[int, Fit] = {}
        self._models: dict[int, Model] = {}

    def belief(self, workload: Workload, configs: Sequence[Config]) -> Belief:
        number = int(self.family_of[workload.index])
        place = int(self.families[number].members.searchsorted(workload.index))
        return self.model(number).belief(place, workload.shape, configs)

    def model(self, number: int) -> Model:
        if number not in self._models:
            family = self.families[number]
            self.fits[number] = self.fits.get(number) or fit_pool(family.pool, family.encoder)
            self._models = dict([*self._models.items(), (number, Model(family.pool, self.fits[number]))][-MOST_KEPT:])
        return self._models[number]

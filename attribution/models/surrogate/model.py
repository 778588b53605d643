"""The surrogate of a run: fitted on first use, once for each family."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby

import numpy as np

from attribution.models.families import families_of
from attribution.models.pool import UNSEEN, Pool
from attribution.models.surrogate.belief import Asked, Belief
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

    def beliefs(self, asked: Iterable[Asked]) -> Iterator[Belief]:
        """Each is of configurations that are compared with each other. Those of one block share their work."""
        for block, group in groupby(asked, lambda one: self._block_of(one.workload)):
            if block is not None:
                yield from self._of_block(block).beliefs(list(group))
                continue
            for one in group:
                rows = Neighbours(self.pool, self.fit.encoder, one.shape).of(one.configs, NEIGHBOURS)
                yield from Posterior(self.fit, self.pool, rows).beliefs([one])

    def beliefs_apart(self, workload: int, shape: Config, configs: Sequence[Config]) -> Iterator[Belief]:
        """A few at a time. Only the variances hold, but no answer depends on what else is asked."""
        firsts = range(0, len(configs), MOST_TOGETHER)
        asked = [Asked(workload, shape, configs[first : first + MOST_TOGETHER]) for first in firsts]
        if self._block_of(workload) is not None:
            yield from (belief for some in asked for belief in self.beliefs([some]))
            return
        neighbours = Neighbours(self.pool, self.fit.encoder, shape)
        for some in asked:
            each = [neighbours.of([config], NEIGHBOURS_EACH) for config in some.configs]
            rows = np.unique(np.concatenate(each))
            yield from Posterior(self.fit, self.pool, rows).beliefs([some], [*map(rows.searchsorted, each)])

    def _of_block(self, block: int) -> Posterior:
        kept = self._kept  # read once, as a server's threads share the model
        if not kept or kept[0] != block:
            first, end = self.pool.bounds[self._blocks.searchsorted([block, block + 1])]
            self._kept = kept = block, Posterior(self.fit, self.pool, self.pool.running(np.arange(first, end)))
        return kept[1]

    def _block_of(self, workload: int) -> int | None:
        """None unless one factorisation serves every question about the workload."""
        counts = self.pool.ran_counts
        has_one = self._total <= WHOLE_POOL or (workload != UNSEEN and 0 < counts[workload] <= NEIGHBOURS)
        return int(self._blocks[workload]) if has_one else None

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
        return next(self.beliefs([(workload, configs)]))

    def beliefs(self, asked: Iterable[tuple[Workload, Sequence[Config]]]) -> Iterator[Belief]:
        """Far quicker than one at a time, where the workloads come in their order."""
        for number, group in groupby(asked, lambda one: int(self.family_of[one[0].index])):
            place_of = self.families[number].members.searchsorted
            own = [Asked(int(place_of(workload.index)), workload.shape, configs) for workload, configs in group]
            yield from self.model(number).beliefs(own)

    def model(self, number: int) -> Model:
        if number not in self._models:
            family = self.families[number]
            self.fits[number] = self.fits.get(number) or fit_pool(family.pool, family.encoder)
            self._models = dict([*self._models.items(), (number, Model(family.pool, self.fits[number]))][-MOST_KEPT:])
        return self._models[number]

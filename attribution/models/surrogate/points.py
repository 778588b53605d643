"""Configurations on shapes, as arrays, with what a tile asks of a core."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from types import SimpleNamespace

import numpy as np

from attribution.models.encoding import Encoder, unpack
from attribution.models.fitted import FITTED
from attribution.models.pool import Pool
from attribution.models.surrogate.belief import Asked
from attribution.records.trials import Floats
from attribution.records.workloads import Indices
from hwmodel.tile_costs import CORE, TYPICAL, register_pressure
from hwmodel.tiles import Tiling

BENDS = FITTED["bends"]


@dataclass(frozen=True)
class Points:
    encoder: Encoder
    workload: Indices
    params: Floats
    tiling: Floats
    shape: Floats
    sizes: Floats

    @classmethod
    def of_rows(cls, encoder: Encoder, pool: Pool, rows: Indices) -> "Points":
        workload = pool.workload_of(rows)
        distinct, at = np.unique(workload, return_inverse=True)
        shapes = encoder.read_shapes([pool.shape(one) for one in distinct])
        return cls(
            encoder, workload, *encoder.read_rows(pool.trials.params, rows), shapes.columns[at], shapes.sizes[at]
        )

    @classmethod
    def of_asked(cls, encoder: Encoder, asked: Sequence[Asked]) -> "Points":
        workloads, shapes, configs = zip(*asked, strict=True)
        read, at = encoder.read_shapes(list(shapes)), np.repeat(np.arange(len(asked)), list(map(len, configs)))
        encoded = encoder.read_configs(list(chain.from_iterable(configs)))
        return cls(encoder, np.take(workloads, at), *encoded, read.columns[at], read.sizes[at])

    def __len__(self) -> int:
        return len(self.workload)

    @property
    def priors(self) -> SimpleNamespace:
        return FITTED["with_costs" if self.encoder.tiled else "without_costs"]

    @cached_property
    def tile_inputs(self) -> list[Floats]:
        if not self.encoder.roles:
            return []
        tile, chip, registers = Tiling(*self.tiling.T), self.encoder.chip or TYPICAL, CORE.thread_registers
        sums, loads, reuse = (
            tile.accumulators_per_thread(),
            tile.loads_per_thread(),
            tile.area / (tile.tile_m + tile.tile_n),
        )
        resident_warps = chip.resident(tile, self.encoder.element_bytes) * tile.warps
        sizes = [tile.area, sums, tile.buffer_bytes(), loads, reuse, sums + loads + BENDS.overhead, resident_warps]
        spilling = [_beyond(sums, registers * BENDS.accumulator_share), _beyond(sums + loads, registers)]
        starving = [_beyond(BENDS.least_accumulators, sums), _beyond(BENDS.least_loads, loads)]
        return [
            *np.log2(sizes),
            *spilling,
            *starving,
            register_pressure(tile),
            np.minimum(tile.stages, BENDS.full_pipeline),
        ]

    @cached_property
    def placed_inputs(self) -> list[Floats]:
        """How the tile meets the problem: blocks, loop trips, padding, one core's work, and the problem's size."""
        if not self.encoder.tiled:
            return []
        (tile, gemm), cores = unpack(self.tiling, self.sizes), (self.encoder.chip or TYPICAL).cores
        tiles, trips, outputs = tile.tiles(gemm), tile.k_steps(gemm), gemm.batch * gemm.m * gemm.n
        steps, waste = np.ceil(tiles / cores) * trips, [tile.useful_share(gemm), tile.core_share(gemm, cores)]
        work = [steps * tile.inputs, steps * tile.tile_k * tile.area]
        return list(np.log2([tiles, trips, tiles * tile.warps, *waste, *work, outputs * gemm.k, outputs, gemm.k]))


def _beyond(amount: Floats | float, limit: Floats | float) -> Floats:
    """A soft hinge: about 0 below the limit, and the doublings past it above."""
    return np.logaddexp2(3 * np.log2(amount / limit), 0) / 3

"""What a tiled matrix product costs. Every figure works on NumPy arrays.

    time = launch + output + soft maximum of (latency, compute, memory, epilogue)

Each of these components is a count, which depends on the shape, times a unit cost, which depends on the tile alone.
The counts are of whole tiles and whole waves, so padding and idle cores cost time (tile and wave quantisation).
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwmodel.constants import constants_in
from hwmodel.devices import Device, catalogue
from hwmodel.tiles import WARP_THREADS, Figure, Tiling
from hwmodel.work import Gemm

Singles = NDArray[np.float32]

_CONSTANTS = constants_in(Path(__file__).parent / "data" / "tile_costs.toml")
CORE, MODEL, PRICES = _CONSTANTS["core"], _CONSTANTS["model"], _CONSTANTS["prices"]
LAUNCH, OUTPUT, LATENCY, COMPUTE, MEMORY, EPILOGUE = range(6)
USUAL_TILING = Tiling(tile_m=64, tile_n=64, tile_k=32, warps=4, stages=2)  # for what a log does not say


class Chip(NamedTuple):
    cores: int
    buffer_bytes: float  # shared by the blocks on one core; 0 where a core runs one block at a time

    @classmethod
    def of(cls, device: Device | None) -> "Chip | None":
        return cls(device.cores, 1024 * device.buffers_kib.get("shared", 0)) if device and device.cores else None

    def resident(self, tile: Tiling, element_bytes: float) -> Figure:
        """Blocks that share a core, as far as its buffer, registers and warps go."""
        registers = tile.warps * WARP_THREADS * np.minimum(_registers(tile), CORE.thread_registers)
        by_warps = np.minimum(CORE.registers / registers, CORE.warps / tile.warps)
        return np.maximum(np.floor(np.minimum(by_warps, self.buffer_bytes / tile.buffer_bytes(element_bytes))), 1)


TYPICAL = Chip(_CONSTANTS["typical"].cores, 1024 * _CONSTANTS["typical"].buffer_kib)


def known_chips() -> list[Chip]:
    return sorted({chip for device in catalogue() if (chip := Chip.of(device))})


def counts(tile: Tiling, gemm: Gemm, chip: Chip, element_bytes: float) -> list[Figure]:
    """How often each component's unit cost is paid."""
    rounds, steps = np.ceil(tile.tiles(gemm) / chip.cores), tile.k_steps(gemm)
    waves = np.ceil(rounds / chip.resident(tile, element_bytes))  # blocks that share a core wait together
    outputs = gemm.batch * gemm.m * gemm.n
    return [1, outputs, waves * steps, rounds * steps, outputs + gemm.batch * (gemm.m + gemm.n) * gemm.k, rounds]


def unit_costs(tile: Tiling) -> list[tuple[int, Figure]]:
    """Microseconds at the usual prices, each with its component. Spilling is last."""
    area, loaded, is_split = tile.area, tile.inputs, tile.split_k > 1
    spills = 1 / (1 + np.exp(MODEL.spill_steepness * (MODEL.spill_onset - register_pressure(tile))))
    return [
        (LAUNCH, PRICES.launch),
        (LAUNCH, PRICES.clearing * is_split),
        (OUTPUT, PRICES.output),
        (OUTPUT, PRICES.atomics * is_split * tile.split_k),
        (LATENCY, PRICES.exposed_latency / tile.stages),
        (LATENCY, PRICES.serial_loads * loaded / tile.warps),
        (COMPUTE, PRICES.multiplying * area * tile.tile_k),
        (COMPUTE, PRICES.loading * loaded),
        (COMPUTE, PRICES.fragments * tile.tile_k * np.sqrt(area * tile.warps)),
        (COMPUTE, PRICES.idle_warps * tile.tile_k * tile.warps),
        (COMPUTE, PRICES.barriers * tile.warps),
        (MEMORY, PRICES.dram),
        (EPILOGUE, PRICES.epilogue * area),
        (COMPUTE, PRICES.spilling * (area + loaded) * spills),
    ]


def combine(log_times: Singles) -> tuple[Singles, Singles]:
    """Log time from that of each component, and their shares of it, which overwrite `log_times`."""
    log_times.clip(-55, 55, out=log_times)  # their powers stay within single precision
    log_times[LATENCY:] *= MODEL.overlap
    shares = np.exp(log_times, out=log_times)
    powers = shares[LATENCY:].sum(axis=0)
    overlapped = powers ** (1 / MODEL.overlap)
    total = shares[:LATENCY].sum(axis=0) + overlapped
    shares[LATENCY:] *= overlapped / powers
    shares /= total
    return np.log(total), shares


def register_pressure(tile: Tiling) -> Figure:
    """log2 of the registers that a thread wants over those it may have."""
    return np.log2(_registers(tile) / np.minimum(CORE.thread_registers, CORE.registers / WARP_THREADS / tile.warps))


def _registers(tile: Tiling) -> Figure:
    return tile.accumulators_per_thread() + tile.loads_per_thread() / 2 + MODEL.spare_registers

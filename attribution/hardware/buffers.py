"""What a tile takes of a core's buffers and registers."""

import math
from typing import NamedTuple

from attribution.hardware.case import Case
from hwmodel.operators import is_product
from hwmodel.tile_costs import CORE
from hwmodel.tiles import ACCUMULATOR_BYTES, Tiling

KIB = 1024
ALL_STAGES_HELD = range(90, 120)  # the compute capabilities whose matrix instructions read shared memory late


class BufferUse(NamedTuple):
    buffer: str
    kib: float
    room_kib: float
    copies: float

    @property
    def share(self) -> float:
        return self.kib / self.room_kib


def fullest_buffer(case: Case, tiling: Tiling) -> BufferUse | None:
    device, widths = case.machine.device, case.machine.dtypes.widths
    if not device:
        return None
    copies = _copies(case, tiling)
    if (scores := case.scores) and (room := device.buffers_kib.get("shared")):
        # One tile of queries, and one of keys and one of values for each stage.
        size = scores.k * (tiling.tile_m * widths.input + 2 * copies * tiling.tile_n * widths.weights)
        return BufferUse("shared", size / KIB, room, 1) if size > 0 else None
    left, right = tiling.tile_m * tiling.tile_k * widths.input, tiling.tile_n * tiling.tile_k * widths.weights
    needs = {
        "shared": (left + right, copies),
        "L1": (left + right, copies),
        "L0A": (left, min(copies, 2)),
        "L0B": (right, min(copies, 2)),
        "L0C": (tiling.area * ACCUMULATOR_BYTES, 1),
        "UB": (math.nan if case.gemm else tiling.area * widths.input, copies),
    }
    uses = [
        BufferUse(name, size * held / KIB, device.buffers_kib[name], held)
        for name, (size, held) in needs.items()
        if size > 0 and device.buffers_kib.get(name)
    ]
    return max(uses, key=lambda use: use.share, default=None)


def would_fit(case: Case, tiling: Tiling) -> bool:
    """False only where the model holds the best, which ran, and not this tile."""
    best, device = case.after.tiling, case.machine.device
    spills = best.accumulators_per_thread() < CORE.thread_registers <= tiling.accumulators_per_thread()
    if spills and is_product(case.kind) and device and device.family == "nvidia":
        return False
    # The compiler's own figure needs no dtype.
    room, built = device.buffers_kib.get("shared") if device else None, case.after.counters["shared_bytes"]
    if room and built > 0 and best.inputs > 0:
        return not built * tiling.inputs * _copies(case, tiling) / (best.inputs * _copies(case, best)) > room * KIB
    old, new = fullest_buffer(case, best), fullest_buffer(case, tiling)
    return not (old and new and old.share <= 1 < new.share)


def _copies(case: Case, tiling: Tiling) -> float:
    """Of each input tile."""
    device, capability = case.machine.device, case.machine.capability
    if device and device.family == "ascend" and "stages" not in case.roles:
        return 2  # so that loading overlaps arithmetic
    is_triton = case.roles.get("stages") == "num_stages"
    if is_triton and device and (device.family == "amd" or (capability and capability not in ALL_STAGES_HELD)):
        return max(tiling.stages - 1, 1)
    return tiling.stages

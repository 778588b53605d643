"""Modelled reasons: what a parameter's change does to tiles, buffers and cores.

A reason is worked out beside the best's other values, and given only where no measurement speaks against it.
"""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from attribution.hardware.buffers import KIB, fullest_buffer
from attribution.hardware.case import Case
from attribution.hardware.display import UNCHANGED, count_of_cores
from attribution.hardware.launches import Counters
from attribution.records.messages import Message, variant
from attribution.split.parts import Contribution
from hwmodel.devices import catalogue
from hwmodel.dtypes import HALVES
from hwmodel.tiles import Tiling
from hwmodel.work import Gemm

NOTABLE_PADDING = 0.1
ROUNDS_TO_FILL = 2  # with fewer tiles a core than this, more tiles help
NARROW_INSTRUCTION = 16  # rows; a tile too small for a wider instruction falls back on this one
WARP_GROUP = 4  # warps that a wider instruction needs
ROOMY_BLOCKS = 4  # where this many blocks fit in shared memory, it is not what limits them
ALIGNMENT = {"nvidia": 16, "amd": 16, "ascend": 32}  # bytes of the widest load, or of one transfer block
_UNKNOWN = Gemm(math.nan, math.nan, math.nan)


@dataclass(frozen=True)
class Gain:
    """What was measured of one change."""

    part: Contribution
    effects: dict[str, float]  # the log change of each counter
    alone: Counters  # of the baseline with only this change

    @property
    def is_sure(self) -> bool:
        """Whether its interval leaves out no gain at all."""
        return self.part.low is None or self.part.high is None or not self.part.low <= 0 <= self.part.high

    @property
    def beside_best(self) -> float:
        """The log gain where the reasons are worked out."""
        return self.part.log_gain if self.part.revert_cost is None else self.part.revert_cost


@dataclass(frozen=True)
class Move:
    """From the slower tiling to the faster one, which differ in one role."""

    case: Case
    role: str
    slow: Tiling
    fast: Tiling
    counted_splits: bool  # false where split_k is only on or off
    gain: Gain

    @property
    def slow_us(self) -> float | None:
        best_us = self.case.after.time_us
        return best_us and best_us * math.exp(self.gain.beside_best)

    @property
    def gemm(self) -> Gemm:
        return self.case.gemm or _UNKNOWN

    @property
    def values(self) -> tuple[float, float]:
        return getattr(self.slow, self.role), getattr(self.fast, self.role)

    @property
    def grew(self) -> bool:
        return self.values[1] > self.values[0]


def reasons_for(case: Case, name: str, gain: Gain) -> list[Message]:
    """Why moving this parameter from the baseline's value to the best's would help."""
    role = next((role for role, param in case.roles.items() if param == name), None)
    before, after = case.before, case.after
    if not (role and before) or gain.beside_best < UNCHANGED:
        return []
    slow = after.tiling._replace(**{role: getattr(before.tiling, role)})
    counted = not (after.splits_unknown_ways or (role == "split_k" and before.splits_unknown_ways))
    move = Move(case, role, slow, after.tiling, counted, gain)
    return list(islice(filter(None, (reason(move) for reason in _REASONS[role])), 2))


def splits_unknown_shape(case: Case, names: Collection[str]) -> bool:
    """Whether these parameters split K further, on a shape whose tiles cannot be counted."""
    if case.gemm or not case.before or case.roles.get("split_k") not in names:
        return False
    return case.after.tiling.split_k > case.before.tiling.split_k


def fit_facts(case: Case) -> Iterator[Message]:
    """What still stands in the best's way, and how near its tiles are to the device's limits."""
    tiling = case.after.tiling
    waste = 1 - tiling.useful_share(case.gemm or _UNKNOWN)
    if waste >= NOTABLE_PADDING and case.gemm and not case.after.splits_unknown_ways and _may_pad(case):
        yield Message("reason.padding", tile=tiling[:3], sizes=case.gemm[:3], share=waste)
    yield from filter(None, [_buffers(case, tiling), _alignment(case)])


def tile_bytes(case: Case, tiling: Tiling) -> float | None:
    """What all the tiles load and store, wherever it is cached."""
    if not case.gemm:
        return None
    widths = case.machine.dtypes.widths
    written = case.gemm.batch * case.gemm.m * case.gemm.n * tiling.split_k * widths.result
    moved = tiling.loaded_bytes(case.gemm, widths.input, widths.weights) + written
    return moved if moved > 0 else None


def _may_pad(case: Case) -> bool:
    """Whether the best can have multiplied whole tiles, going by its rate and its counted FLOPs."""
    useful = case.after.tiling.useful_share(case.gemm or _UNKNOWN)
    counted = case.after.counters["flops"] * useful / case.cost.flops if case.cost else math.nan
    return case.launches_tiles and case.could_run(case.after.time_us, useful) and not counted < 1 - NOTABLE_PADDING


def _matrix_fit(move: Move) -> Message | None:
    device, axis = move.case.machine.device, ("tile_m", "tile_n", "tile_k").index(move.role)
    if not device or len(device.matrix_tile) <= axis or not _may_be_half(move.case):
        return None
    (old, new), side = move.values, device.matrix_tile[axis]
    if not (old % side > 0 and new % side == 0) or move.case.after.counters["matrix_util"] == 0:
        return None
    if device.family == "nvidia" and side > NARROW_INSTRUCTION:
        text = Message("reason.wide_instruction", new=new, side=side, old=old)
        return None if move.fast.warps < WARP_GROUP else text
    filled = old / (math.ceil(old / side) * side)
    code = variant("reason.fills_matrix_tile", cube=device.family == "ascend")
    reason, usual = Message(code, new=new, tile=device.matrix_tile, old=old, share=filled), _usual_tile(device.family)
    is_doubtful = device.basis == "stated" and usual and usual != device.matrix_tile[:2]
    return Message("reason.unusual_tile", reason=reason, usual=usual) if is_doubtful else reason


def _usual_tile(family: str) -> list[int]:
    """The one that all of a maker's real chips have, if they agree."""
    real = (one for one in catalogue() if one.family == family and one.basis != "stated")
    tiles = {tuple(one.matrix_tile[:2]) for one in real if one.matrix_tile}
    return list(tiles.pop()) if len(tiles) == 1 else []


def _may_be_half(case: Case) -> bool:
    """The matrix tile is that of 16-bit data. With no dtype, counters must show the unit at work."""
    precisions = case.machine.dtypes.precisions
    return set(precisions) <= set(HALVES) and (bool(precisions) or case.after.counters["matrix_util"] > 0)


def _reuse(move: Move) -> Message | None:
    gemm = (move.case.scores if move.role == "tile_m" else None) or move.gemm
    side = gemm.m if move.role == "tile_m" else gemm.n
    old, new = (-(-side // tile) for tile in move.values)
    if not new < old or any(move.gain.effects.get(name, -1) > -UNCHANGED for name in ("l2_bytes", "global_bytes")):
        return None
    kind = move.case.kind if move.case.kind in ("matmul", "attention") else "conv"
    operand = Message(f"reason.operand_{kind}_{move.role}")
    if kind == "attention":  # a mask skips some loads
        return Message("reason.reuse_at_most", operand=operand, new=_times(new), old=old)
    if new > 2:
        return Message("reason.reuse", operand=operand, new=new, old=old)
    return Message("reason.reuse_once" if new == 1 else "reason.reuse_twice", operand=operand, old=_times(old))


def _padding(move: Move) -> Message | None:
    old, new = (1 - tiling.useful_share(move.gemm) for tiling in (move.slow, move.fast))
    if not (old - new >= NOTABLE_PADDING and _may_pad(move.case) and move.case.could_run(move.slow_us, 1 - old)):
        return None
    return Message("reason.less_padding", old=old, new=new)


def _more_tiles(move: Move) -> Message | None:
    old, new, cores = move.slow.tiles(move.gemm), move.fast.tiles(move.gemm), move.case.cores
    if not (cores and old < new and old < ROUNDS_TO_FILL * cores and (move.counted_splits or move.role == "split_k")):
        return None
    if not (move.case.counts_blocks and move.case.could_run(move.slow_us, old / cores)):
        return None
    code, chip = variant("reason.more_blocks", counted=move.counted_splits), count_of_cores(cores, move.case.core_kind)
    return Message(code, count=int(old), new=new if move.counted_splits else None, cores=chip)


def _shorter_loop(move: Move) -> Message | None:
    if not (move.case.gemm and move.fast.k_steps(move.gemm) < move.slow.k_steps(move.gemm)):
        return None
    if move.role == "split_k":
        steps = math.ceil(move.gemm.k / move.fast.tile_k)
        return Message(variant("reason.split_steps", counted=move.counted_splits), blocks=move.values[1], steps=steps)
    old, new = (math.ceil(move.gemm.k / depth) for depth in move.values)
    return Message("reason.fewer_steps", count=new, old=old)


def _smaller_buffers(move: Move) -> Message | None:
    """Only where the larger tiles left an SM room for few blocks."""
    (old, new), use = move.values, fullest_buffer(move.case, move.slow)
    if not (new < old and use and use.buffer == "shared" and use.share > 1 / ROOMY_BLOCKS):
        return None
    return Message("reason.smaller_buffers", share=1 - new / old)


def _overlap(move: Move) -> Message | None:
    if not move.grew or move.fast.k_steps(move.gemm) < 2:
        return None
    ahead = min(move.fast.stages, move.fast.k_steps(move.gemm)) - 1
    return Message("reason.overlap", count=int(ahead))


def _accumulators(move: Move) -> Message | None:
    old, new = move.slow.accumulators_per_thread(), move.fast.accumulators_per_thread()
    if not (old > 0 and new > 0) or old == new:
        return None
    return Message("reason.more_warps" if move.grew else "reason.fewer_warps", new=new, old=old)


def _locality(move: Move) -> Message | None:
    device, cost = move.case.machine.device, move.case.cost
    fits_anyway = device and device.l2_mib and cost and (cost.least_bytes or math.inf) < device.l2_mib * KIB * KIB / 2
    if move.grew and move.gemm.m > move.fast.tile_m and not fits_anyway:
        return Message("reason.locality")
    return None


def _buffers(case: Case, tiling: Tiling) -> Message | None:
    """Where the compiler's own figure is known, the table of counters shows that."""
    use = fullest_buffer(case, tiling)
    if use is None or not 0.5 < use.share <= 1 or (use.buffer == "shared" and case.after.counters.has("shared_bytes")):
        return None
    return Message(
        variant("reason.buffer_full", held=use.copies != 1),
        times=_times(use.copies),
        taken=use.kib,
        room=use.room_kib,
        buffer=Message("reason.shared_memory") if use.buffer == "shared" else use.buffer,
    )


def _alignment(case: Case) -> Message | None:
    device, widths = case.machine.device, case.machine.dtypes.widths
    unit = ALIGNMENT.get(device.family) if device else None
    if case.kind != "matmul" or not (case.gemm and unit):
        return None
    for name, length, width in (("K", case.gemm.k, widths.input), ("N", case.gemm.n, widths.result)):
        if length > 1 and length * width % unit > 0:
            return Message("reason.unaligned", name=name, length=length, bytes=length * width, unit=unit)
    return None


def _times(amount: float) -> Message:
    return Message("reason.twice") if amount == 2 else Message("reason.times", count=int(amount))


_TILE_SIDE = (_matrix_fit, _reuse, _padding, _more_tiles)
_REASONS: dict[str, tuple[Callable[[Move], Message | None], ...]] = {
    "tile_m": _TILE_SIDE,
    "tile_n": _TILE_SIDE,
    "tile_k": (_matrix_fit, _shorter_loop, _padding, _smaller_buffers),
    "split_k": (_more_tiles, _shorter_loop),
    "stages": (_overlap, _smaller_buffers),
    "warps": (_accumulators,),
    "group": (_locality,),
}

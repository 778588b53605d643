"""What is known of one workload's hardware, before and after tuning."""

import math
from dataclasses import dataclass
from functools import cached_property

from attribution.hardware.bottleneck import verdict_of
from attribution.hardware.launches import Counters
from attribution.hardware.machine import Machine
from attribution.hardware.why import Diagnosis
from attribution.records.messages import Message, changes
from attribution.records.values import Config
from hwmodel.operators import Cost, Kind
from hwmodel.thresholds import THRESHOLDS
from hwmodel.tiles import Tiling, tiling_of
from hwmodel.work import Fact, Gemm, Problem, scores_gemm


@dataclass(frozen=True)
class Side:
    params: Config | None
    time_us: float | None  # the tuner's, in the log's own terms
    counters: Counters
    tiling: Tiling
    splits_unknown_ways: bool  # split_k is on, and the log does not say into how many parts
    other: Counters  # those of the other side of the change

    @cached_property
    def verdict(self) -> Diagnosis | None:
        return verdict_of(self.counters, self.other)


def side_of(
    params: Config | None, time_us: float | None, counters: Counters, other: Counters, roles: dict[str, str]
) -> Side:
    tiling = tiling_of(params or {}, roles)
    return Side(params, time_us, counters, tiling, (params or {}).get(roles.get("split_k", "")) is True, other)


@dataclass(frozen=True)
class Case:
    machine: Machine
    kind: Kind | None
    cost: Cost | None
    gemm: Gemm | None
    roles: dict[str, str]  # role -> parameter
    before: Side | None
    after: Side
    notes: list[Message]
    relative_time: bool  # only ratios of the log's times mean anything
    missing: Fact | None  # what the work or its bytes depend on, and nothing gives
    shape: Config

    @property
    def speedup(self) -> float | None:
        before_us = self.before.time_us if self.before else None
        return before_us / self.after.time_us if before_us and self.after.time_us else None

    @property
    def cores(self) -> int | None:
        profiled = self.after.counters.values.get("cores")
        return self.machine.device.cores if self.machine.device else round(profiled) if profiled else None

    @property
    def core_kind(self) -> str:
        return self.machine.core_kind if self.machine.device else self.after.counters.core_kind

    @property
    def scores(self) -> Gemm | None:
        """Attention's product of queries and keys, whose sides its tiles divide."""
        return scores_gemm(Problem(None, self.shape)) if self.kind == "attention" else None

    @property
    def launches_tiles(self) -> bool:
        """Whether a tile is a block of fixed size, as on GPUs and NPUs. On a CPU it only bounds a loop."""
        device = self.machine.device
        return "warps" in self.roles or bool(device and (device.family != "other" or device.matrix_tile))

    def could_run(self, time_us: float | None, share: float) -> bool:
        """Whether the work fits in that time with only this share of the arithmetic units doing it."""
        device, peak = self.machine.device, self.machine.peak(matrix=True)
        gflops = peak.gflops if peak else max(device.gflops.values(), default=math.inf) if device else math.inf
        if self.relative_time or not (self.cost and time_us):
            return True
        return self.cost.flops / time_us / 1e3 <= THRESHOLDS["above_roof"] * gflops * share

    @cached_property
    def counts_blocks(self) -> bool:
        """Whether the best launches one block for each tile, as far as its rate and its profile show."""
        if not (self.gemm and self.cost and self.cores and self.launches_tiles):
            return False
        if self.after.splits_unknown_ways:
            return True
        tiles, limit = self.after.tiling.tiles(self.gemm), THRESHOLDS["contradiction"]
        launched = self.after.counters["blocks"] / tiles
        return not (launched > limit or launched < 1 / limit) and self.could_run(self.after.time_us, tiles / self.cores)

    def change(self, names: list[str]) -> Message:
        """As in "block_m 32 → 128"."""
        return Message(
            "value.changes", of=changes(names, self.before.params if self.before else None, self.after.params)
        )

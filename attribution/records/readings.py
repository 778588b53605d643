"""Readings: named scalars of one run of a model."""

import msgspec


class Breakdown(msgspec.Struct, frozen=True):
    """Where one iteration's time went, as the profiler itself divided it."""

    iterations: int
    compute_us: float
    communication_us: float  # the part that no computation hid
    overlap_us: float
    idle_us: float

    @property
    def step_us(self) -> float:
        return self.compute_us + self.communication_us + self.idle_us


class Readings(msgspec.Struct, frozen=True):
    format: str
    source: str
    # latency_ms, power_w, peak_power_w, memory_mb, cosine, accuracy, fusions..., and a table's own columns
    values: dict[str, float]
    rows: int = 0  # the samples, devices, tensors or passes that the values sum up
    device: str | None = None
    latencies_ms: list[float] = []  # where the latency was measured more than once
    breakdown: Breakdown | None = None
    fusion_passes: dict[str, int] = {}  # how often each pass took effect
    notes: list[str] = []

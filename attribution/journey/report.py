"""A journey's report: a small summary, and one detail record per step and per comparison. Times are per iteration."""

import math
from itertools import pairwise
from typing import Literal

import msgspec

from attribution.hardware.why import CounterChange, Diagnosis
from attribution.records.findings import Finding
from attribution.records.messages import NOTHING, Message
from attribution.records.roofline import Point, Roofs

SCHEMA_VERSION = 1
MOST_PAIRS = 6
LONG = 12  # a journey of more steps is a history: it holds neighbours, the whole way, and pairs that were asked for

Timer = Literal["unprofiled", "profiled", "kernel"]
CountBasis = Literal["marked", "given", "inferred"]
Outcome = Literal["faster", "slower", "within_noise"]
ChangeKind = Literal["changed", "fused", "new", "gone", "communication", "host", "unexplained"]
MatchedBy = Literal[
    "name", "operator", "fused name", "kernel", "similar name", "kind of work", "position", "elimination"
]


class LeftOut(msgspec.Struct, frozen=True):
    """Iterations, or repeats of a latency, that are no part of the steady state."""

    timer: Timer
    cause: Literal["cold", "stall"]
    first: int  # counted from 1
    count: int
    longest_us: float


class RankTime(msgspec.Struct, frozen=True):
    rank: int
    own_us: float
    communication_us: float  # this and the waiting leave out what computation hid
    waiting_us: float
    file: str


class Step(msgspec.Struct, frozen=True):
    name: str
    title: str
    kernel_us: float | None
    step_us: float | None
    step_basis: Literal["profiled", "unprofiled"] | None
    launches: float | None
    times_us: dict[Timer, float] = {}
    iterations: int | None = None
    iterations_basis: CountBasis | None = None
    device: str | None = None
    readings: dict[str, float] = {}  # named in records.metrics
    met: list[bool | None] = []  # one per target of the journey
    note: str = ""
    files: list[str] = []
    speedup: float | None = None  # over the step before
    outcome: Outcome | None = None
    regression: bool = False
    left_out: list[LeftOut] = []
    ranks: int = 1  # how many were read
    slowest_rank: int | None = None

    @property
    def time_us(self) -> float | None:
        return self.kernel_us if self.step_us is None else self.step_us


class TargetResult(msgspec.Struct, frozen=True):
    """As the last step stands."""

    name: str
    met: bool | None
    text: Message  # "at most 80 ms"
    limit: float
    value: float | None
    remark: Message = NOTHING


class Gate(msgspec.Struct, frozen=True):
    passed: bool
    text: Message
    undecided: bool = False  # not passed, yet not shown to be a regression


class KernelTime(msgspec.Struct, frozen=True):
    label: Message
    name: str
    time_us: float
    launches: float

    @property
    def is_shortened(self) -> bool:
        return str(self.label) != self.name


class Hardware(msgspec.Struct, frozen=True):
    before: Diagnosis | None
    after: Diagnosis | None
    counters: list[CounterChange]


class Change(msgspec.Struct, frozen=True):
    kind: ChangeKind
    label: Message
    before_us: float
    after_us: float
    before: list[str] = []
    after: list[str] = []
    before_launches: float = 0
    after_launches: float = 0
    matched_by: MatchedBy | None = None
    before_kernels: list[KernelTime] = []  # the longest few
    after_kernels: list[KernelTime] = []
    hardware: Hardware | None = None
    below_resolution: bool = False

    @property
    def delta_us(self) -> float:
        """What is worked out by subtraction differs in its last digits."""
        return 0 if math.isclose(self.after_us, self.before_us) else self.after_us - self.before_us

    @property
    def launches_saved(self) -> float:
        return self.before_launches - self.after_launches


class Subtotal(msgspec.Struct, frozen=True):
    label: Message
    delta_us: float


class Comparison(msgspec.Struct, frozen=True):
    """The changes add up to `after_us - before_us`, and so do the subtotals."""

    before: int  # positions in the journey
    after: int
    headline: Message
    timer: Timer | None  # the best that both steps have
    before_us: float | None
    after_us: float | None
    speedup: float | None  # by that timer
    outcome: Outcome | None
    noise: float  # the smallest change, as a share, that counts
    changes: list[Change]
    subtotals: list[Subtotal]
    findings: list[Finding] = []
    rank: int | None = None  # whose rows these are, of several


class ProfiledShape(msgspec.Struct, frozen=True):
    """An operator's calls on one shape, per iteration."""

    problem: str  # as journey.problems names it
    sizes: str
    time_us: float
    calls: float


class Hotspot(msgspec.Struct, frozen=True):
    label: Message
    name: str
    time_us: float
    share: float
    launches: float = 0
    kind: ChangeKind = "changed"
    saving_us: float | None = None  # if it ran at its roof, or if the gap closed
    advice: Message = NOTHING
    verdict: Diagnosis | None = None
    kernels: list[KernelTime] = []
    shapes: list[ProfiledShape] = []  # the longest few that a tuning run could match
    after_us: float | None = None  # the step's time with that saving

    @property
    def has_details(self) -> bool:
        return bool(self.verdict or (self.kernels and self.kernels[0].name != str(self.label)))


class StepProfile(msgspec.Struct, frozen=True):
    """One step alone. The hotspots add up to `total_us`."""

    step: int
    timer: Timer
    total_us: float
    hotspots: list[Hotspot]  # the longest first
    to_tune: list[Hotspot]  # the most to be saved first
    points: list[Point] = []
    point_operators: list[Message] = []
    roofs: Roofs = msgspec.field(default_factory=Roofs)
    fusion_passes: dict[str, int] = {}
    notes: list[Message] = []
    findings: list[Finding] = []
    ranks: list[RankTime] = []  # where there are several; the hotspots are the slowest one's


class JourneySummary(msgspec.Struct, frozen=True):
    headline: Message
    steps: list[Step]
    timer: Timer | None  # the best that every step has, or most steps of a history
    targets: list[TargetResult] = []
    gate: Gate | None = None
    findings: list[Finding] = []
    pairs: list[tuple[int, int]] = []  # the comparisons that exist
    speedup: float | None = None  # of the last step over the first
    untimed: dict[int, Step] = {}  # rows of a table that have no time yet, by their place among all steps

    @property
    def all_steps(self) -> list[Step]:
        steps = list(self.steps)
        for place, step in self.untimed.items():
            steps.insert(place, step)
        return steps

    @property
    def passed(self) -> bool:
        return all(target.met for target in self.targets) and (self.gate is None or self.gate.passed)


class Journey(msgspec.Struct, frozen=True):
    summary: JourneySummary
    comparisons: dict[tuple[int, int], Comparison]
    profiles: list[StepProfile]

    def details(self) -> dict[str, msgspec.Struct]:
        """Stored apart, so that a page loads only what it shows."""
        comparisons = {comparison_key(*pair): held for pair, held in self.comparisons.items()}
        return {**comparisons, **{profile_key(held.step): held for held in self.profiles}}


def comparison_key(before: int, after: int) -> str:
    return f"compare-{before}-{after}"


def profile_key(step: int) -> str:
    return f"step-{step}"


def told_pairs(summary: JourneySummary) -> list[tuple[int, int]]:
    """The comparisons that a file or a comment has room for: the latest."""
    return list(pairwise(range(len(summary.steps))))[-MOST_PAIRS:]

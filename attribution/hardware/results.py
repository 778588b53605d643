"""The "why" of one workload, as it is stored and shown."""

from typing import Any, Literal

import msgspec

from attribution.findings import Basis, Finding
from attribution.records.values import Config
from hwmodel.roofline import Bottleneck, Point, Roofs


class Sentence(msgspec.Struct, frozen=True):
    text: str
    basis: Basis
    follows: bool = False  # it continues the sentence before it


class Verdict(msgspec.Struct, frozen=True):
    bottleneck: Bottleneck | None  # None where the export does not name the busy unit
    title: str  # "instruction issue"
    evidence: str
    headroom: str | None = None
    share: float | None = None  # how busy the bounding unit is; None where the kernel is waiting


class CounterChange(msgspec.Struct, frozen=True):
    counter: str
    before: float | None
    after: float | None


class CounterEffect(msgspec.Struct, frozen=True):
    params: list[str]
    counter: str
    log_change: float  # positive where the counter rose


class Link(msgspec.Struct, frozen=True):
    """One row of the chain: a change, the counters that it moved most, and the time that it bought."""

    params: list[str]
    change: str
    effects: list[CounterEffect]
    log_gain: float
    basis: Basis = "measured"
    hides_waiting: bool = False  # it gained without cutting the cores' work or any traffic that mattered


class ToProfile(msgspec.Struct, frozen=True):
    """What would turn modelled reasons into measured ones."""

    covers: Literal["ends", "mixes"]  # the baseline and the best, or every mix of the two
    configs: list[Config]


class Why(msgspec.Struct, frozen=True, omit_defaults=True):
    device: str | None = None  # the entry whose figures were used
    family: str | None = None
    headroom: str | None = None  # one sentence, to follow the headline
    sentences: list[Sentence] = []
    before: Verdict | None = None
    after: Verdict | None = None
    counters: list[CounterChange] = []
    counter_effects: list[CounterEffect] = []
    chain: list[Link] = []
    baseline_point: Point | None = None
    best_point: Point | None = None
    roofs: Roofs | None = None
    notes: list[str] = []  # what was assumed, and what is missing
    to_profile: ToProfile | None = None
    findings: list[Finding] = []

    @property
    def points(self) -> list[Point]:
        return [point for point in (self.baseline_point, self.best_point) if point]

    def contract_fields(self) -> dict[str, Any]:
        """This workload's part of what `analyze --json` prints."""
        both = self.baseline_point and self.best_point
        roofline = {"before": self.baseline_point, "after": self.best_point} if both else None
        return {"counter_effects": self.counter_effects, "roofline": roofline, "why": self.sentences}

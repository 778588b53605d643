"""A retrospective as it is stored, printed and drawn. Imports no numerical library.

Times are microseconds. Gains are natural logarithms, positive where faster.
"""

import math

import msgspec

from attribution.experiments.search import Search
from attribution.experiments.suggestions import NextRuns
from attribution.hardware.why import Why
from attribution.measuring.notes import MeasuredNotes
from attribution.models.failures.rules import Failures
from attribution.records.findings import Finding
from attribution.records.messages import NOTHING, Message
from attribution.records.values import Config, Value, show_shape
from attribution.split.parts import (
    Baseline,
    BaselineOffer,
    Contribution,
    Interaction,
    Sweep,
    Trust,
)
from attribution.timing.notes import AppliedRuling, Suspect, TimingNotes
from attribution.timing.verdict import Noise, NoiseVerdict

SCHEMA_VERSION = 1


class Timed(msgspec.Struct, frozen=True):
    params: Config
    time_us: float | None


class WorkloadDetail(msgspec.Struct, kw_only=True):
    key: str
    index: int  # its place among the run's workloads
    operator: str | None
    shape: Config
    dtype: str | None
    device: str | None
    trials: int
    failed: int
    configs: int
    headline: Message = NOTHING
    baseline: Baseline | None = None
    best: Timed | None = None
    speedup: float | None = None
    verdict: NoiseVerdict | None = None
    noise: Noise | None = None
    tie_count: int = 0
    ties: list[Timed] = []  # the fastest few; `params` holds only what differs from the best
    contributions: list[Contribution] = []
    no_split: Message | None = None  # why there are no contributions
    trust: Trust | None = None  # of an estimated split
    mixes: int = 0
    mixes_measured: int = 0
    mixes_failed: int = 0  # or that cannot be built
    sampled: bool = False  # a fixed sample of the orders stands for all of them
    interactions: list[Interaction] = []  # strongest first
    sweeps: list[Sweep] = []
    next_experiments: list[Config] = []
    next_runs: NextRuns | None = None
    why: Why = Why()
    findings: list[Finding] = []
    suspects: list[Suspect] = []  # the fastest first
    timing: TimingNotes | None = None  # None in a report of 0.1.0
    measured: MeasuredNotes | None = None  # where `measure` timed it
    search: Search | None = None  # None where the order of the trials is unknown

    @property
    def suspect_count(self) -> int:
        return sum(self.timing.suspects.values()) if self.timing else 0

    @property
    def luck(self) -> float:
        """What is claimed of a change from the best has to pass this."""
        return self.timing.luck if self.timing else 0

    @property
    def shape_label(self) -> str:
        return show_shape(self.shape)

    @property
    def label(self) -> str:
        named = " · ".join(filter(None, [self.operator, self.shape_label, self.dtype, self.device]))
        return named or str(Message("headline.all_trials"))

    @property
    def may_be_luck(self) -> bool:
        """A gain that only repeats could tell from noise."""
        return self.verdict == "noise_unknown" and bool(self.noise and self.noise.borderline)

    @property
    def follows_drift(self) -> bool:
        """A gain that would stand, were it not for drift that cannot be told from it."""
        noise = self.noise
        return bool(self.verdict == "within_noise" and noise and (self.log_gain or 0) > noise.threshold - noise.drift)

    @property
    def param_names(self) -> set[str]:
        return {*(self.best.params if self.best else ()), *(sweep.param for sweep in self.sweeps)}

    @property
    def log_gain(self) -> float | None:
        return None if self.speedup is None else math.log(self.speedup)


class Parameter(msgspec.Struct, frozen=True):
    name: str
    values: list[Value]  # the first few dozen
    log_gain: float | None = None  # its mean contribution over the workloads that have a split or no gain


class Summary(msgspec.Struct, kw_only=True):
    """About the whole run. Its size does not grow with the run's."""

    headline: Message = NOTHING
    format: str
    trials: int
    failed: int
    workloads: int
    operators: list[str]
    dtypes: list[str]
    devices: list[str]
    parameters: list[Parameter]
    shared_shape: Config  # the shape's values that all workloads have
    featured: str  # the key of the workload to open first
    speedup: float | None  # the geometric mean over the workloads that have one
    compared: int  # workloads with a speedup
    within_noise: int
    may_be_luck: int = 0
    split: int  # workloads with contributions
    estimated: int = 0  # those of them that rest on estimates
    baseline_offers: list[BaselineOffer]
    failures: Failures
    findings: list[Finding]  # about the whole run; each workload holds its own
    relative_time: bool = False  # only ratios of times mean anything
    unit: str | None = None  # as in the log
    rate_scale: float | None = None  # where the log gave a rate: rate = rate_scale / time_us
    winners_only: bool = False
    biased_sample: bool = False
    complete: bool = False
    toolchain: dict[str, str] = {}
    notes: list[Message] = []
    rulings: list[AppliedRuling] = []
    parted_by: str | None = None  # the column of the shape that tells set-ups apart, which no file has
    two_setups: list[str] = []  # their names, where there are just two

    @property
    def can_split(self) -> bool:
        """Whether choosing a baseline is likely to give a split."""
        return not (self.winners_only or self.biased_sample)

    def varying(self, config: Config) -> Config:
        """Without the parameters that have one value throughout the run."""
        fixed = {parameter.name for parameter in self.parameters if len(parameter.values) == 1}
        return {name: value for name, value in config.items() if name not in fixed} or config


class Retrospective(msgspec.Struct):
    summary: Summary
    workloads: list[WorkloadDetail]

    @property
    def findings(self) -> list[Finding]:
        return [*self.summary.findings, *(finding for detail in self.workloads for finding in detail.findings)]

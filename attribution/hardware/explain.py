"""Puts the hardware's side of a retrospective together, one workload at a time."""

from collections.abc import Sequence

from attribution.findings import Finding
from attribution.hardware.inputs import HardwareInputs
from attribution.hardware.results import Why
from attribution.mixes import Mixes
from attribution.records.values import Config
from attribution.workloads import Workload, Workloads


class Explainer:
    def __init__(self, workloads: Workloads, inputs: HardwareInputs) -> None:
        self.inputs = inputs

    def explain(
        self,
        workload: Workload,
        baseline: Config | None = None,
        baseline_us: float | None = None,
        mixes: Mixes | None = None,
        log_gains: Sequence[float] = (),
    ) -> Why:
        return Why()

    def findings(self) -> list[Finding]:
        return []

"""Which parameter bought how much in each run: from the baseline if there is one, else from one winner to the other."""

from functools import cached_property

from attribution.comparison.estimates import can_model
from attribution.comparison.pairing import NamedRun, WorkloadPair
from attribution.comparison.report import SideSplit
from attribution.records.workloads import Workload
from attribution.retrospective.analyst import Analyst
from attribution.retrospective.believed_baseline import believed_baseline
from attribution.split.baseline import Baselines, Located
from attribution.split.contributions import contributions, split_gain, to_estimate
from attribution.split.mixes import find_mixes
from attribution.split.separation import Separation


class Splitter:
    """Of one run."""

    def __init__(self, side: NamedRun) -> None:
        self._run = side.run
        self.baselines = Baselines(side.run.timing.logged, side.run.stated.baseline, side.run.saved_baselines)

    def locate(self, workload: Workload) -> Located | None:
        return self.baselines.locate(self._run.timing.as_logged(workload))

    def from_baseline(self, workload: Workload) -> SideSplit | None:
        """As the run's own report has it."""
        located = self.locate(workload)
        if located is None or located.index is None:
            return None
        detail = self._analyst.outline(workload, believed_baseline(self._run.timing, workload, located))
        if not (detail.best and detail.speedup and located.baseline.params):
            return None
        parts = [] if detail.trust == "unreliable" else detail.contributions
        return SideSplit(located.baseline.params, detail.best.params, detail.speedup, parts)

    def between(self, workload: Workload, start: int | None, end: int | None) -> SideSplit | None:
        if start is None or end is None or start == end or not workload.ran[[start, end]].all():
            return None
        mixes, parts = find_mixes(workload, start, end, self._separation), []
        if mixes and (not (missing := to_estimate(mixes)) or can_model(workload)):
            split = split_gain(mixes, self._run.surrogate.belief(workload, missing) if missing else None)
            parts = [] if split.trust == "unreliable" else contributions(split)
        speedup = float(workload.time_us[start] / workload.time_us[end])
        return SideSplit(workload.config(start), workload.config(end), speedup, parts)

    @cached_property
    def _analyst(self) -> Analyst:
        return Analyst(self._run)

    @cached_property
    def _separation(self) -> Separation:
        return Separation(self._run.workloads)


def between_winners(old: Splitter, new: Splitter, pair: WorkloadPair) -> tuple[SideSplit | None, SideSplit | None]:
    return old.between(pair.old, pair.old.best, pair.crowned), new.between(pair.new, pair.kept, pair.new.best)

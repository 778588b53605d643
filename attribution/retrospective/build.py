"""From a run to its retrospective."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.records.values import Config, show_shape
from attribution.records.workloads import Workload
from attribution.retrospective.analyst import Analyst
from attribution.retrospective.believed_baseline import believed_baseline
from attribution.retrospective.processes import in_processes
from attribution.retrospective.report import Retrospective, WorkloadDetail
from attribution.retrospective.summary import summarise
from attribution.retrospective.tuning import TuningRun
from attribution.split.baseline import Baselines

Progress = Callable[[int, int], None]  # workloads done, and in all
PROGRESS_STEPS = 50
EXAMPLES = 3
SHARE = 160  # workloads that a process takes at a time


def report_of(
    run: TuningRun, only: Config | None = None, progress: Progress | None = None, processes: int = 1
) -> Retrospective:
    """`only` is the shape to report on; the others still inform its estimates."""
    timing, chosen = run.timing, chosen_workloads(run, only)
    baselines = Baselines(timing.logged, run.stated.baseline, run.saved_baselines)
    located = [baselines.locate(timing.as_logged(workload)) for workload in chosen]
    baselines.require_given(located)
    analyst = Analyst(run)

    def analyse(first: int) -> Iterator[WorkloadDetail]:
        own = slice(first, first + SHARE)
        believed = map(partial(believed_baseline, timing), chosen[own], located[own])
        return analyst.analyse_all(zip(chosen[own], believed, strict=True))

    details: list[WorkloadDetail] = []
    for detail in in_processes(analyse, range(0, len(chosen), SHARE), processes):
        if progress and len(details) % (len(chosen) // PROGRESS_STEPS + 1) == 0:
            progress(len(details), len(chosen))
        details.append(detail)
    findings = analyst.explainer.findings(chosen, [detail.why for detail in details])
    return Retrospective(summarise(timing, details, findings), details)


def chosen_workloads(run: TuningRun, only: Config | None) -> list[Workload]:
    if chosen := [workload for workload in run.workloads if not only or workload.is_called(only)]:
        return chosen
    examples = [show_shape(workload.shape) for workload in islice(run.workloads, EXAMPLES)]
    code = "run.no_such_shape" if run.trials.shape else "run.no_shapes"
    raise InputError(Message(code, files=run.files, wanted=only, examples=examples))

"""From a run to its retrospective."""

from collections.abc import Callable
from functools import partial
from itertools import islice

from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.records.values import Config, show_shape
from attribution.records.workloads import Workload
from attribution.retrospective.analyst import Analyst
from attribution.retrospective.believed_baseline import believed_baseline
from attribution.retrospective.report import Retrospective, WorkloadDetail
from attribution.retrospective.summary import summarise
from attribution.retrospective.tuning import TuningRun
from attribution.split.baseline import Baselines

Progress = Callable[[int, int], None]  # workloads done, and in all
PROGRESS_STEPS = 50
EXAMPLES = 3


def report_of(run: TuningRun, only: Config | None = None, progress: Progress | None = None) -> Retrospective:
    """`only` is the shape to report on; the others still inform its estimates."""
    timing, chosen = run.timing, chosen_workloads(run, only)
    baselines = Baselines(timing.logged, run.stated.baseline, run.saved_baselines)
    located = [baselines.locate(timing.as_logged(workload)) for workload in chosen]
    baselines.require_given(located)
    analyst = Analyst(run)
    details: list[WorkloadDetail] = []
    believed = map(partial(believed_baseline, timing), chosen, located)
    for detail in analyst.analyse_all(zip(chosen, believed, strict=True)):
        if progress and len(details) % (len(chosen) // PROGRESS_STEPS + 1) == 0:
            progress(len(details), len(chosen))
        details.append(detail)
    return Retrospective(summarise(timing, details, analyst.explainer.findings()), details)


def chosen_workloads(run: TuningRun, only: Config | None) -> list[Workload]:
    if chosen := [workload for workload in run.workloads if not only or workload.is_called(only)]:
        return chosen
    examples = [show_shape(workload.shape) for workload in islice(run.workloads, EXAMPLES)]
    code = "run.no_such_shape" if run.trials.shape else "run.no_shapes"
    raise InputError(Message(code, files=run.files, wanted=only, examples=examples))

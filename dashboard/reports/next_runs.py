"""The runs that a report asks for: as a sheet to fill in, and as the command that makes them."""

import shlex
from collections.abc import Iterable, Sequence

from attribution.experiments.run_sheet import run_sheet
from attribution.readers.mapping.questions import as_flags
from attribution.records.values import Config, show_value
from attribution.retrospective.report import Summary, WorkloadDetail
from attribution.text.strings import printable
from dashboard.reports.estimate_tables import measure_of


def runs_of(detail: WorkloadDetail) -> list[Config]:
    """The baseline and the best come first: their new times put the rest on the log's scale."""
    ends = [side.params for side in (detail.baseline, detail.best) if side and side.params]
    configs = [*ends, *detail.next_experiments]
    return [config for place, config in enumerate(configs) if config not in configs[:place]]


def wanting_runs(details: Iterable[WorkloadDetail]) -> list[WorkloadDetail]:
    return [detail for detail in details if detail.next_experiments]


def next_runs_sheet(summary: Summary, details: Iterable[WorkloadDetail]) -> str:
    rows = [(_workload(summary, detail), config) for detail in details for config in runs_of(detail)]
    return run_sheet(rows, measure_of(summary))


def measure_command(summary: Summary, detail: WorkloadDetail, files: Sequence[str]) -> str | None:
    """None where there is no baseline, or nothing beat it."""
    baseline, best = (side.params if side else None for side in (detail.baseline, detail.best))
    if not (baseline and best) or baseline == best:
        return None
    places = (f"{{{name}}}" for name in [*detail.shape, *summary.varying(baseline | best)])
    benchmark = " ".join(["./benchmark", *(one if one[1:-1].isidentifier() else shlex.quote(one) for one in places)])
    options = {"baseline": _assignments(baseline), "run": benchmark}
    options |= {"for": _assignments(_workload(summary, detail))} if summary.workloads > 1 else {}
    logs = shlex.join(f"./{name}" if name.startswith("-") else name for name in files)
    return printable(f"retrotune measure {logs} {as_flags(options)}")


def _assignments(config: Config) -> str:
    return ",".join(f"{name}={show_value(value)}" for name, value in config.items())


def _workload(summary: Summary, detail: WorkloadDetail) -> Config:
    """A label that the whole run shares is left out: an added file inherits it."""
    labels = {"operator": summary.operators, "dtype": summary.dtypes, "device": summary.devices}
    varied = [name for name, values in labels.items() if len(values) > 1]
    return {name: label for name in varied if (label := getattr(detail, name))} | detail.shape

"""A profile of "the baseline" or "the best" is one of whichever configuration that was when it was attached."""

from itertools import takewhile

import msgspec

from attribution.records.codec import decode
from attribution.records.names import respelled
from attribution.records.values import Config, canonical
from dashboard.runs.addresses import results_at
from dashboard.runs.models import Report, Run, RunFile
from dashboard.runs.options import Attach, answers_of, to_json
from dashboard.runs.stored_details import details_by_id


class _Answers(msgspec.Struct):
    attach: Attach | None = None


class _Cited(msgspec.Struct):
    path: str
    answers: _Answers


class _Inputs(msgspec.Struct):
    files: list[_Cited]


def pin_profiles(run: Run) -> None:
    """Call before the run is analysed again, which may move either."""
    for file in run.files.filter(answers__contains='"attach"').only("run", "path", "answers"):
        answers = answers_of(file)
        attach = answers.attach
        if attach and attach.role in ("before", "after") and not attach.profiled:
            configs = (_side(report, attach) for report in _reports_since(run, file, attach))
            if profiled := next(filter(None, configs), None):
                pinned = msgspec.structs.replace(answers, attach=msgspec.structs.replace(attach, profiled=profiled))
                RunFile.objects.filter(id=file.id, answers=file.answers).update(answers=to_json(pinned))


def _reports_since(run: Run, file: RunFile, attach: Attach) -> list[Report]:
    """Those that were made with this answer, oldest first. With none yet, the one that the user was looking at."""

    def cites(report: Report) -> bool:
        return _Cited(file.path, _Answers(attach)) in decode(report.inputs, _Inputs).files

    reports = run.reports.filter(kind=Report.Kind.RETROSPECTIVE).only("team", "run", "inputs").order_by("-number")
    return list(takewhile(cites, reports.iterator()))[::-1] or list(reports[:1])


def _side(report: Report, attach: Attach) -> Config | None:
    if attach.workload:
        ids = list(results_at(report, attach.workload).values_list("id", flat=True))
    else:
        ids = [id for id, sizes in report.workloads.values_list("id", "shape__values") if _has(sizes, attach.shape)]
    if len(ids) != 1:
        return None
    detail = details_by_id(ids)[0]
    side = detail.baseline if attach.role == "before" else detail.best
    return side.params if side else None


def _has(stored: str, wanted: Config) -> bool:
    sizes = msgspec.json.decode(stored)
    return all(canonical(sizes.get(name)) == canonical(size) for name, size in respelled(wanted, sizes).items())

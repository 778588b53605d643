"""What the top of a run's pages has to tell the reader."""

from dataclasses import dataclass

from django import template
from django.http import HttpRequest

from dashboard.catalog.lookup import device_names, team_devices
from dashboard.catalog.models import Operator
from dashboard.jobs.models import Job
from dashboard.jobs.queue import latest_job
from dashboard.runs.loose_profiles import LooseProfile, loose_profiles
from dashboard.runs.models import Report, Run, RunFile
from dashboard.runs.options import Understood, understood_of
from dashboard.runs.questions import asks_for_iterations
from dashboard.teams.access import may
from dashboard.teams.models import Role
from hwmodel.devices import find_device, similar_devices

register = template.Library()
MOST_PROBLEMS = 3


@dataclass(frozen=True)
class DeviceQuestion:
    unknown: str  # the name that the files gave, if any
    choices: list[str]


@dataclass(frozen=True)
class RunHeader:
    job: Job | None
    asks_for_iterations: bool
    can_edit: bool
    kind: str | None  # of the current report
    operators: list[Operator]
    file_count: int
    problems: list[tuple[RunFile, Understood]]
    unattached: list[LooseProfile]
    first_log: tuple[RunFile, Understood] | None
    has_more_logs: bool
    guessed: RunFile | None  # a log whose roles nobody has confirmed
    device_question: DeviceQuestion | None


@register.simple_tag
def run_status(request: HttpRequest, run: Run, report: Report | None = None) -> RunHeader:
    files = run.files.exclude(state=RunFile.State.UNPACKED)
    troubled = files.filter(state__in=[RunFile.State.QUESTION, RunFile.State.REFUSED]).order_by("state", "created")
    kind = run.current_kind()
    current = isinstance(report, Report) and report.id == run.current_report_id
    tuned = current and kind == Report.Kind.RETROSPECTIVE
    job = latest_job(run.id)
    logs = files.filter(state=RunFile.State.READ, kind="trials") if tuned else files.none()
    first = [(file, understood_of(file)) for file in logs[:2]]
    return RunHeader(
        job=job,
        asks_for_iterations=asks_for_iterations(job),
        kind=kind,
        operators=list(run.operators.only("name")[:2]),
        can_edit=may(request, run, Role.EDITOR),
        file_count=files.count(),
        problems=[(file, understood_of(file)) for file in troubled[:MOST_PROBLEMS]] if current else [],
        unattached=loose_profiles(run) if kind == Report.Kind.RETROSPECTIVE and (current or not report) else [],
        first_log=next(iter(first), None),
        has_more_logs=len(first) > 1,
        guessed=logs.filter(is_guessed=True).only("id").first(),
        device_question=_device_question(run) if tuned else None,
    )


def _device_question(run: Run) -> DeviceQuestion | None:
    own, named = team_devices(run.team_id), run.devices.splitlines()
    # One answer for the whole run would pool the trials of different devices.
    if len(named) > 1 or (named and find_device(named[0], own)):
        return None
    likely = [device.name for device in similar_devices(named[0], own)] if named else []
    return DeviceQuestion("".join(named), list(dict.fromkeys([*likely, *device_names(run.team_id)])))

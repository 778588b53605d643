"""Changing a journey. Each change makes a new report, in a job."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST
from msgspec.structs import replace

from attribution.journey.iterations import QUESTION
from attribution.journey.options import JourneyOptions, StepOptions
from attribution.journey.report import Step
from attribution.journey.sources import step_names
from attribution.readers.counters.parts import capture_of
from attribution.records.messages import paragraph, sentences_of
from dashboard.catalog.lookup import device_names
from dashboard.jobs.queue import latest_job
from dashboard.journeys.forms import FileForm, JourneyForm, StepForm
from dashboard.journeys.views import chosen_pair
from dashboard.runs import stored_journey as stored
from dashboard.runs.intake import reanalyse
from dashboard.runs.models import Report, Run, RunFile
from dashboard.runs.options import options_of, understood_of
from dashboard.runs.questions import asks_for_iterations
from dashboard.teams.access import fetch
from dashboard.teams.models import Role

STEPS_ON_PAGE, FILES_ON_PAGE, PAIRS_KEPT = 10, 40, 50


@dataclass(frozen=True)
class Outline:
    """The steps as far as they are known without analysis: a job may be waiting, or have asked for iterations."""

    steps: dict[str, Step | None]
    step_of_file: dict[str, str]


def edit(request: HttpRequest, id: UUID) -> HttpResponse:
    run = fetch(request, Run.objects.select_related("current_report"), id, Role.EDITOR)
    options, data = options_of(run).journey, request.POST if request.method == "POST" else None
    outline = _outline(run, options)
    pages = Paginator(list(enumerate(outline.steps)), STEPS_ON_PAGE)
    page = pages.get_page(request.GET.get("page", pages.num_pages))
    # Since the form was opened, steps may have been pushed, or moved to another page.
    sent = [(position, name) for position, name in pages.object_list if data and f"{_prefix(name)}-position" in data]
    shown = {name: position for position, name in (page if data is None else sent)}
    form = JourneyForm(data, options)
    steps = [
        StepForm(data, _prefix(name), name, position, options.steps.get(name, StepOptions()), outline.steps[name])
        for name, position in shown.items()
    ]
    files = [
        FileForm(data, _prefix(path), path, step)
        for path, step in outline.step_of_file.items()
        if (step in shown or step not in outline.steps) and (data is None or f"{_prefix(path)}-step" in data)
    ][:FILES_ON_PAGE]
    if all([each.is_valid() for each in (form, *steps, *files)]):  # noqa: C419 - every form must show its errors
        _change(run, form, steps, files)
        return redirect(run)
    devices = device_names(run.team_id)
    shown_forms = {"form": form, "steps": steps, "files": files, "page": page, "devices": devices}
    job = latest_job(run.id)
    asked = paragraph(sentences_of(job.error)[:-1]) if job and asks_for_iterations(job) else None
    for step in steps if asked else []:
        step["iterations"].label = gettext("Or in %(step)s") % {"step": step.given.title or step.name}
    return render(request, "journeys/edit.html", shown_forms | {"run": run, "question": QUESTION, "asked": asked})


@require_POST
def compare(request: HttpRequest, id: UUID) -> HttpResponse:
    """A long journey holds only some pairs; this adds one."""
    report = fetch(request, Report.objects.select_related("run"), id, Role.EDITOR)
    summary = stored.summary_of(report)
    before, after = chosen_pair(request.POST, summary)
    pair = (summary.steps[before].name, summary.steps[after].name)
    with transaction.atomic():
        run = Run.objects.select_for_update().get(id=report.run_id)
        options = options_of(run).journey
        _store(run, replace(options, pairs=[*(kept for kept in options.pairs if kept != pair), pair][-PAIRS_KEPT:]))
    return redirect(f"{run.get_absolute_url()}?from={before}&to={after}#compare")


def _without_joined(facts: dict[str, Any], reported: set[str]) -> dict[str, Any]:
    """The files of one capture go wherever the one that stands for them does."""
    captures = {path: capture_of(path, known.get("format", "")) for path, known in facts.items()}
    joined = {captures.get(path) for path in reported} - {None}
    return {path: known for path, known in facts.items() if path in reported or captures[path] not in joined}


def _outline(run: Run, options: JourneyOptions) -> Outline:
    facts = {file.path: understood_of(file).facts for file in run.files.filter(state=RunFile.State.READ)}
    if any(known.get("kind") == "trials" for known in facts.values()):
        raise Http404
    report = run.current_report
    reported = stored.summary_of(report).all_steps if report and report.kind == Report.Kind.JOURNEY else []
    facts = _without_joined(facts, {path for step in reported for path in step.files})
    profiles = {
        path: known["format"] for path, known in facts.items() if known.get("kind") == "profile" and known["total_us"]
    }
    own = {path: profiles.get(path) for path, known in facts.items() if known.get("kind") in ("profile", "readings")}
    named = step_names(own, {}) | {path: step.name for step in reported if step.ranks > 1 for path in step.files}
    step_of_file = {path: options.step_of_file.get(path, named[path]) for path in own}
    steps: dict[str, Step | None] = {step.name: step for step in reported}
    steps |= {step_of_file[path]: None for path in profiles if step_of_file[path] not in steps}
    return Outline({name: steps[name] for name in options.in_order(steps)}, step_of_file)


@transaction.atomic
def _change(run: Run, form: JourneyForm, steps: list[StepForm], files: list[FileForm]) -> None:
    run = Run.objects.select_for_update().get(id=run.id)  # a push or a teammate may have changed its options meanwhile
    options = form.applied_to(options_of(run).journey)
    edited = {step.name: step.applied_to(options.steps.get(step.name, StepOptions())) for step in steps}
    moved = {file.path: file.edits["step"] for file in files if file.edits}
    if wanted := {step.name: step.edits["position"] for step in steps if "position" in step.edits}:
        options = replace(options, order=_reordered(list(_outline(run, options).steps), wanted))
    _store(run, replace(options, steps=options.steps | edited, step_of_file=options.step_of_file | moved))


def _reordered(order: list[str], wanted: dict[str, float]) -> list[str]:
    """A step given another's number goes before it when it moves up, and after it when it moves down."""
    places = {name: (wanted.get(name, now), wanted.get(name, now) - now) for now, name in enumerate(order, 1)}
    return sorted(order, key=places.__getitem__)


def _store(run: Run, journey: JourneyOptions) -> None:
    reanalyse(run, replace(options_of(run), journey=journey))


def _prefix(name: str) -> str:
    return f"s{sha256(name.encode()).hexdigest()[:10]}"

"""A second click or a retried push finds the run that the first one made."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from django.db import transaction

from attribution.retrospective.options import RunOptions
from dashboard.catalog.lookup import lock_catalog
from dashboard.jobs.models import Job
from dashboard.jobs.queue import latest_job
from dashboard.runs.intake import (
    NamedFile,
    StoredFile,
    new_run,
    place_of,
    reanalyse,
    step_options,
    store_files,
    tidy_title,
)
from dashboard.runs.models import Run
from dashboard.runs.options import options_of
from dashboard.runs.questions import is_refused
from dashboard.teams.models import Team, User


def start_run(
    team: Team, author: User, files: Sequence[NamedFile], title: str, options: RunOptions, step: str = ""
) -> tuple[Run, bool]:
    """The run, and whether it is a new one. A run whose options were refused takes the corrected ones."""
    stored = store_files(team, files, step)
    wanted = step_options(options, [path for path, _ in stored], step)
    with transaction.atomic():
        lock_catalog(team.id)  # so that two copies that arrive together take turns
        alike = _runs_holding(team, stored, tidy_title(title))
        same = [run for run in alike if options_of(run) == wanted]
        earlier = next(iter(same or [run for run in alike if is_refused(run)]), None)
        if earlier is None:
            return new_run(team, author, stored, title, options, step), True
    if (job := latest_job(earlier.id)) and job.state == Job.State.FAILED:
        reanalyse(earlier, wanted)
    return earlier, False


def _runs_holding(team: Team, stored: Sequence[StoredFile], title: str) -> list[Run]:
    """These very files and no others, oldest first. Another title asks for another run."""
    if not stored:
        return []
    runs = Run.objects.filter(team=team, files__path=stored[0][0], files__upload=stored[0][1]).order_by("created")
    given = {place_of(path, upload.id) for path, upload in stored}
    return [run for run in (runs.filter(title=title) if title else runs) if _dropped_into(run) == given]


def _dropped_into(run: Run) -> set[object]:
    """Without the members of archives, whose paths begin with the archive's."""
    held = dict(run.files.values_list("path", "upload"))
    return {
        place_of(path, id) for path, id in held.items() if held.keys().isdisjoint(map(str, PurePosixPath(path).parents))
    }

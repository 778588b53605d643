"""Asking for a comparison, and keeping it true to its two runs."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.timezone import localtime

from attribution.records.errors import InputError
from attribution.records.messages import Message, say
from attribution.retrospective.options import RunOptions
from attribution.text.strings import clipped
from dashboard.catalog.lookup import lock_catalog
from dashboard.comparisons.models import RunPair
from dashboard.reports.stored import summary_of
from dashboard.runs.deletion import delete_run
from dashboard.runs.intake import reanalyse, reanalyse_many
from dashboard.runs.models import Report, Run
from dashboard.runs.options import to_json
from dashboard.teams.models import User

LONGEST_NAME = 95  # two of them make a title


@transaction.atomic
def request_comparison(old: Run, new: Run, author: User | None, options: RunOptions, new_setup: str = "") -> Run:
    """The same request again gives the same comparison. With `new_setup`, it is of one run's two set-ups."""
    if (old == new) != bool(new_setup):
        raise InputError(Message("compare.same_run"))
    setups = [summary_of(tuning_report(run)).two_setups for run in (old, new)][-1]
    if new_setup and new_setup not in setups:
        raise InputError(Message("compare.no_such_setup", setup=new_setup))
    lock_catalog(new.team_id)
    if known := Run.objects.filter(
        pair__old=old, pair__new=new, pair__new_setup=new_setup, options=to_json(options)
    ).first():
        return known
    names = sorted(setups, key=lambda name: name == new_setup) if new_setup else names_of(old, new)
    title = say("compare.title", old=clipped(names[0], LONGEST_NAME), new=clipped(names[1], LONGEST_NAME))
    run = Run.objects.create(team=new.team, author=author, title=title, options=to_json(options), is_comparison=True)
    RunPair.objects.create(run=run, old=old, new=new, new_setup=new_setup)
    reanalyse(run)
    return run


def tuning_report(run: Run) -> Report:
    """A run whose files no longer give a report is filed under no operator."""
    report = run.current_report
    if report is None or report.kind != Report.Kind.RETROSPECTIVE or not run.operators.exists():
        raise InputError(Message("compare.no_report", run=run.title))
    return report


def names_of(old: Run, new: Run) -> list[str]:
    """Runs are named after their files. Where those are called the same, toolchains or dates tell them apart."""
    runs, half = (old, new), LONGEST_NAME // 2
    if old.title != new.title:
        return [clipped(run.title, LONGEST_NAME) for run in runs]
    choices = [
        [clipped(tuning_report(run).toolchain_label, half) for run in runs],
        [f"{localtime(run.created):%Y-%m-%d}" for run in runs],
        [say("compare.old"), say("compare.new")],
    ]
    marks = next(marks for marks in choices if all(marks) and marks[0] != marks[1])
    return [say("compare.side", name=clipped(old.title, half), about=[mark]) for mark in marks]


def comparisons_of(run_id: UUID) -> QuerySet[Run]:
    return Run.objects.filter(id__in=RunPair.objects.filter(Q(old=run_id) | Q(new=run_id)).values("run"))


def compare_again(run_id: UUID | None, **extra: Any) -> None:
    if run_id:
        reanalyse_many(comparisons_of(run_id))


def delete_comparisons(run: Run, user: User | None, **extra: Any) -> None:
    """They hold its configurations and times."""
    for comparison in comparisons_of(run.id):
        delete_run(comparison, user)

"""A team's answers about its tables: one for each header, which every later file with that header takes."""

import msgspec
from django.db import transaction

from attribution.readers.mapping.questions import Mappings
from attribution.readers.options import ReadOptions, layered
from attribution.readers.parsing.delimited import spelled
from attribution.records.trials import Provenance
from dashboard.runs.intake import reanalyse, reanalyse_many
from dashboard.runs.models import RememberedAnswer, Run, RunFile
from dashboard.runs.options import FileAnswers, answers_of, options_of, to_json, understood_of


def remembered(run: Run) -> Mappings:
    answers = RememberedAnswer.objects.filter(team=run.team_id).values_list("fingerprint", "options")
    return {header: msgspec.convert(options, ReadOptions) for header, options in answers}


def has_own_mapping(file: RunFile) -> bool:
    read = answers_of(file).read
    return bool(read.roles or read.time or read.unit or read.direction or read.kind)


def options_for(file: RunFile, for_all: ReadOptions) -> ReadOptions:
    """A file's own answer wins over what the run says of all its files."""
    own = answers_of(file).read
    if "time" in own.roles.values():
        for_all = msgspec.structs.replace(for_all, params=None, shape=None, ignore=None, time=None)
    return layered(for_all, own)


def adopt(file: RunFile, mapping: ReadOptions) -> None:
    """The team's answer becomes the file's own, so that a later, different one leaves this file as it was."""
    unchanged = RunFile.objects.filter(id=file.id, answers=file.answers)
    file.answers = to_json(FileAnswers(read=layered(mapping, answers_of(file).read)))
    unchanged.update(answers=file.answers)


@transaction.atomic
def answer(file: RunFile, answers: FileAnswers) -> bool:
    """It holds for the run's other files with this header, and for any that wait for it.

    Returns whether the run's baseline had to go.
    """
    understood, run, read = understood_of(file), file.run, answers.read
    mapping = msgspec.structs.replace(read, set={}, presumed={})
    alike = RunFile.objects.filter(team=file.team_id, understood__contains=f'"fingerprint":"{understood.fingerprint}"')
    waiting = list(alike.filter(state=RunFile.State.QUESTION).exclude(run=run))
    for one in {file, *alike.filter(run=run), *waiting}:
        shared = mapping if one.run_id == run.id else _for_other_runs(mapping)
        own = answers if one == file else FileAnswers(msgspec.structs.replace(shared, set=answers_of(one).read.set))
        RunFile.objects.filter(id=one.id).update(answers=to_json(own), state=RunFile.State.WAITING)
    if understood.fingerprint:
        _remember(file, understood.fingerprint, _for_other_runs(mapping))
        reanalyse_many(Run.objects.filter(id__in=[one.run_id for one in waiting]))
    stated = options_of(run)
    is_void = bool(stated.baseline) and file.state == RunFile.State.READ and _changes_params(understood.table, read)
    reanalyse(run, msgspec.structs.replace(stated, baseline=None) if is_void else stated)
    return is_void


def _for_other_runs(mapping: ReadOptions) -> ReadOptions:
    """Tables with no header may share only their width, so their reports say that the roles are a guess."""
    has_header = list(mapping.roles) != spelled([""] * len(mapping.roles), [])
    return mapping if has_header else msgspec.structs.replace(mapping, roles={}, presumed=mapping.roles)


def _remember(file: RunFile, header: str, mapping: ReadOptions) -> None:
    if options := msgspec.to_builtins(mapping):
        RememberedAnswer.objects.update_or_create(team=file.team, fingerprint=header, defaults={"options": options})
    else:
        RememberedAnswer.objects.filter(team=file.team, fingerprint=header).delete()


def _changes_params(table: Provenance | None, read: ReadOptions) -> bool:
    """Forgetting an answer may."""
    columns = table.columns if table else []
    return any((column.role == "param") != (read.roles.get(column.name) == "param") for column in columns)

"""Noting on a run's files what was understood of them."""

from collections.abc import Iterable

from django.db import transaction

from dashboard.runs.models import Run, RunFile
from dashboard.runs.options import Understood, to_json

BATCH = 200


def note_on_files(run: Run, notes: Iterable[tuple[RunFile, str, Understood]]) -> None:
    """A slow, older job must not describe a file whose answers have changed since, or are being changed now."""
    changes = {}
    for file, state, understood in notes:
        fields = {"state": state, "understood": to_json(understood), "is_guessed": understood.is_guessed}
        fields["kind"] = understood.facts.get("kind", "")
        if any(getattr(file, name) != value for name, value in fields.items()):
            vars(file).update(fields)
            changes[file.id] = fields
    ids = list(changes)
    for start in range(0, len(ids), BATCH):
        with transaction.atomic():
            current = RunFile.objects.filter(id__in=ids[start : start + BATCH], run__revision=run.revision)
            for id in current.select_for_update(skip_locked=True, of=["self"]).values_list("id", flat=True):
                RunFile.objects.filter(id=id).update(**changes[id])

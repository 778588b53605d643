"""Saving a draft without losing what someone else saved meanwhile."""

from django.db import transaction

from attribution.records.messages import say
from attribution.text.language import speaking
from dashboard.manuals.markup import Document
from dashboard.manuals.merging import merge
from dashboard.manuals.models import Manual
from dashboard.teams.models import User


def tidy(text: str) -> str:
    """Browsers send CRLF, and merging wants every line ended."""
    return "\n".join(text.splitlines()).strip("\n") + "\n"


def locked(manual: Manual) -> Manual:
    return Manual.objects.select_for_update().get(id=manual.id)


@transaction.atomic
def save_draft(manual: Manual, base: str, text: str, writer: User) -> Manual:
    """`base` is the draft as it stood when the writer began."""
    manual = locked(manual)
    with speaking(manual.language):
        others = say("review.saved_meanwhile", name=str(manual.last_writer or "?"))
        merged = merge(tidy(base), tidy(text), manual.draft, say("review.written_by", name=str(writer)), others)
    if merged != manual.draft:
        replace_draft(manual, merged, writer)
    return manual


def replace_draft(manual: Manual, text: str, writer: User) -> None:
    """The manual is locked."""
    manual.draft, manual.last_writer = text, writer
    manual.title = Document(text).title[:200] or manual.title
    manual.version += 1
    manual.save()
    manual.writers.add(writer)

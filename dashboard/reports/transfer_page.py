"""What the templates of a kernel across devices need, for the site or for one file that works offline."""

from typing import Any

from attribution.records.messages import paragraph, sentences_of
from attribution.transfer import words
from attribution.transfer.report import Portability, SharedShape
from dashboard.reports.offline import render_offline, style_of
from dashboard.reports.transfer_text import carried_rows, listed_table


def transfer_context(portability: Portability, shape: SharedShape | None, size: int) -> dict[str, Any]:
    tries = portability.first_tries
    decision, *copying = sentences_of(words.headline(portability))
    context = {
        "portability": portability,
        "decision": decision,
        "copying": paragraph(copying),
        "size": size,
        "first_tries": words.first_tries_text(tries, size),
        "listed": listed_table(portability, size),
        "left_out": tries.outcomes(size),
    }
    if shape is None:
        return context
    return context | {
        "shape": shape,
        "carried": carried_rows(shape),
        "portable": words.portable_text(shape),
        "parameters": words.parameters_text(shape),
    }


def as_html(portability: Portability, size: int) -> str:
    context = transfer_context(portability, portability.dearest, size)
    return render_offline("transfer/export.html", context | {"style": style_of("transfer.css")})

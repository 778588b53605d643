"""Search across operators, as people type it: "conv2d on 910B"."""

import re
from collections.abc import Iterable

from django.db.models import QuerySet

from dashboard.knowledge.models import Knowledge

LINKING_WORDS = {"on", "for", "in", "with"}
MOST_WORDS = 10


def searchable(texts: Iterable[str]) -> str:
    """Case, spaces and punctuation are dropped, so that conv_2d, Conv2D and "conv 2d" find each other."""
    return " ".join(map(_plain, texts))


def matching(rows: QuerySet[Knowledge], query: str) -> QuerySet[Knowledge]:
    for word in [word for word in query.casefold().split() if word not in LINKING_WORDS][:MOST_WORDS]:
        rows = rows.filter(search_text__contains=_plain(word))
    return rows


def _plain(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())

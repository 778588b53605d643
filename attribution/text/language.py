"""The language that sentences are made in."""

import gettext
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

LOCALES = Path(__file__).with_name("locale")

language: ContextVar[str] = ContextVar("language", default="en")
on_site: ContextVar[bool] = ContextVar("on_site", default=False)  # the reader has forms, and no command-line options


@contextmanager
def speaking(name: str) -> Iterator[None]:
    token = language.set(name)
    try:
        yield
    finally:
        language.reset(token)


@contextmanager
def wording_for_site() -> Iterator[None]:
    token = on_site.set(True)
    try:
        yield
    finally:
        on_site.reset(token)


@cache
def translations(name: str) -> gettext.NullTranslations:
    return gettext.translation("retrotune", LOCALES, [name], fallback=True)

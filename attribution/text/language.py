"""The language that sentences are made in."""

import gettext
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from io import BytesIO
from pathlib import Path

LOCALES = Path(__file__).with_name("locale")
ENGLISH, CHINESE = "en", "zh-hans"
LANGUAGES = {ENGLISH: "English", CHINESE: "中文"}  # each by its own name

language: ContextVar[str] = ContextVar("language", default=ENGLISH)
on_site: ContextVar[bool] = ContextVar("on_site", default=False)  # the reader has forms, and no command-line options


def language_of(tag: str) -> str | None:
    """Ours for a tag or a locale, such as "zh", "zh-TW" or "en_GB.UTF-8"."""
    spoken = tag.lower().replace("_", "-").replace(".", "-").partition("-")[0]
    return next((name for name in LANGUAGES if name.partition("-")[0] == spoken), None)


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
def translations(name: str, topic: str) -> gettext.NullTranslations:
    return compiled(LOCALES.glob(f"{name}/{topic}.po")) if name != ENGLISH else gettext.NullTranslations()


def compiled(paths: Iterable[Path]) -> gettext.GNUTranslations:
    """Compiled in memory, so that no install needs a build step or a folder that it can write to."""
    import polib

    merged = polib.POFile()
    for path in paths:
        catalogue = polib.pofile(str(path), encoding="utf-8")
        merged.metadata = catalogue.metadata
        merged.extend(catalogue)
    return gettext.GNUTranslations(BytesIO(merged.to_binary()))

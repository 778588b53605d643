"""One language for Django's words and the analysis's sentences alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from django.apps import apps
from django.conf import settings
from django.utils import translation
from django.utils.translation import trans_real

from attribution.text.language import ENGLISH, compiled, language, speaking
from dashboard import paths


@contextmanager
def in_language(name: str | None = None) -> Iterator[None]:
    """With no name, Django takes the language that the analysis speaks."""
    name = name or language.get()
    if not settings.configured:  # the site's settings would create a data folder, which an exported report needs not
        settings.configure(LANGUAGE_CODE=ENGLISH, FORMAT_MODULE_PATH=f"{__package__}.formats")
        apps.populate([])
    if name != ENGLISH:
        _load(name)
    with translation.override(name), speaking(name):
        yield


@cache
def _load(name: str) -> None:
    trans_real.translation(name).merge(compiled(sorted((paths.LOCALES / name).glob("*.po"))))

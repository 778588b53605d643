"""Which language the commands and the Python results are in."""

import os

from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.text.language import ENGLISH, language, language_of


def set_language(lang: str) -> None:
    """From now on, this thread's results, errors and warnings read in "en" or "zh", earlier results included."""
    language.set(language_called(lang))


def language_called(typed: str) -> str:
    if not (name := language_of(typed)):
        raise InputError(Message("command.unknown_language", given=typed))
    return name


def locale_language() -> str:
    """As GNU gettext chooses: LANGUAGE lists preferences, which the C locale overrules."""
    locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    preferred = [] if locale in ("C", "POSIX") else os.environ.get("LANGUAGE", "").split(":")
    return next(filter(None, map(language_of, [*preferred, locale])), ENGLISH)

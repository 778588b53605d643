"""What is wrong with the catalogues."""

import re
from collections.abc import Iterator

from polib import POEntry

from translations.catalogues import Catalogue, chinese, english

PLACEHOLDER = re.compile(r"%\(\w+\)[\d.]*[sdfr]|\{[\w.]*(?::[^{}]*)?\}|</?[a-z]+(?: [^<>]*)?>")
CASE = re.compile(":(capital|lower)")  # formats that Chinese has no use for


def faults(catalogues: list[Catalogue]) -> Iterator[str]:
    first_said: dict[str, tuple[str, str]] = {}
    for catalogue in catalogues:
        if not catalogue.is_current():
            yield f"{catalogue.name}: the catalogue is out of date"
        for entry in catalogue.entries:
            other, words = first_said.setdefault(catalogue.key(entry), (catalogue.name, chinese(entry)))
            differs = words and words != chinese(entry)  # Django has one catalogue for all apps
            if fault := fault_of(entry) or (differs and f"{other} says {words}; agree, or give it a context"):
                yield f"{catalogue.name} {catalogue.key(entry)}: {fault}: {entry.msgid}"


def fault_of(entry: POEntry) -> str | None:
    source, words = english(entry)[-1], chinese(entry)
    if not words:
        return "untranslated"
    if entry.fuzzy:
        return "fuzzy"
    if differing := _placeholders(source) ^ _placeholders(words):
        return f"placeholders differ ({', '.join(sorted(differing))})"
    if _has_bare_percent(words) and re.search(r"%[%(]", source):
        return "a % must be doubled"
    return None


def _placeholders(text: str) -> set[str]:
    """Chinese may give a factor as its excess, since 慢 2× can be read as three times the time."""
    return {CASE.sub("", found).replace(":excess", ":factor") for found in PLACEHOLDER.findall(text)}


def _has_bare_percent(text: str) -> bool:
    return "%" in PLACEHOLDER.sub("", text.replace("%%", ""))

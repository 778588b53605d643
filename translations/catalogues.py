"""One .po file for each topic of sentences, and one for each app with its templates."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polib
from polib import POEntry

from attribution.text import language
from attribution.text.catalogue import SENTENCES
from dashboard import paths
from translations import sources

APP = "dashboard/"
HEADER = {
    "Language": "zh_Hans",
    "MIME-Version": "1.0",
    "Content-Type": "text/plain; charset=UTF-8",
    "Content-Transfer-Encoding": "8bit",
    "Plural-Forms": "nplurals=1; plural=0;",
}


@dataclass
class Catalogue:
    name: str  # "finding" or "dashboard/runs"

    @property
    def is_app(self) -> bool:
        return self.name.startswith(APP)

    @property
    def path(self) -> Path:
        folder = paths.LOCALES if self.is_app else language.LOCALES
        return folder / language.CHINESE / f"{self.name.removeprefix(APP)}.po"

    @cached_property
    def stored(self) -> list[POEntry]:
        return list(polib.pofile(str(self.path), encoding="utf-8")) if self.path.exists() else []

    @cached_property
    def entries(self) -> list[POEntry]:
        """Those of today's source, with the Chinese that they have. It is fuzzy if their English has changed."""
        found = sources.of_app(self.name.removeprefix(APP)) if self.is_app else sources.of_topic(self.name)
        entries = {
            self.key(entry): entry
            for entry in sorted(found, key=lambda entry: bool(entry.msgid_plural and self.is_app))
        }
        stored = {self.key(entry): entry for entry in self.stored}
        for key, entry in entries.items():
            old = stored.get(key, entry)
            translate(entry, chinese(old), fuzzy=old.fuzzy or english(old) != english(entry))
        return list(entries.values())

    def key(self, entry: POEntry) -> str:
        """A sentence's code, or a short hash of an app's English."""
        return f"{zlib.crc32(entry.msgid_with_context.encode()):08x}" if self.is_app else str(entry.msgctxt)

    def is_current(self) -> bool:
        return _contents(self.stored) == _contents(self.entries)

    def save(self) -> None:
        if not self.entries:
            return self.path.unlink(missing_ok=True)
        file = polib.POFile(wrapwidth=0)
        file.metadata = HEADER
        file.extend(self.entries)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return file.save(str(self.path))


def every_catalogue() -> list[Catalogue]:
    """With those whose source has gone, which saving deletes."""
    topics = {path.stem for path in SENTENCES.glob("*.toml")}
    apps = {path.parent.name for path in paths.PACKAGE.glob("*/__init__.py")}
    apps |= {path.name for path in paths.TEMPLATES.iterdir() if path.is_dir()}
    topics |= {path.stem for path in language.LOCALES.glob("*/*.po")}
    apps |= {path.stem for path in paths.LOCALES.glob("*/*.po")}
    return [*map(Catalogue, sorted(topics)), *(Catalogue(APP + app) for app in sorted(apps))]


def english(entry: POEntry) -> list[str]:
    return [entry.msgid, entry.msgid_plural] if entry.msgid_plural else [entry.msgid]


def chinese(entry: POEntry) -> str:
    return entry.msgstr or entry.msgstr_plural.get(0, "")


def translate(entry: POEntry, words: str, fuzzy: bool = False) -> None:
    entry.msgstr, entry.msgstr_plural = ("", {0: words}) if entry.msgid_plural else (words, {})
    entry.flags = ["fuzzy"] if fuzzy and words else []


def _contents(entries: Iterable[POEntry]) -> set[tuple[str | None, ...]]:
    return {(entry.msgctxt, *english(entry)) for entry in entries}

"""Keeps the Chinese catalogues in step with the source.

update  rewrites the .po files from the source, and lists what is left to translate, as KEY ENGLISH
show    lists every entry, with its Chinese
fill    reads lines of KEY CHINESE, and then updates
check   fails on an entry that is untranslated, fuzzy or out of date, or whose placeholders differ
"""

import argparse
import sys
from collections.abc import Iterable

from polib import POEntry

from translations.catalogues import Catalogue, chinese, english, every_catalogue, translate
from translations.checks import fault_of, faults


def main() -> None:
    known = {catalogue.name: catalogue for catalogue in every_catalogue()}
    parser = argparse.ArgumentParser("translations", description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["update", "show", "fill", "check"])
    parser.add_argument("names", nargs="*", help="topics and apps, as in: finding dashboard/runs (default: all)")
    given = parser.parse_args()
    if unknown := set(given.names) - known.keys():
        parser.error(f"no topic or app is called {', '.join(sorted(unknown))}")
    chosen = [known[name] for name in given.names or known]
    if given.action == "check":
        sys.exit("\n".join(faults(chosen)) or 0)
    if given.action == "fill":
        fill(chosen, sys.stdin)
    if given.action != "show":
        update(chosen, known.values())
    show(chosen, everything=given.action == "show")


def fill(catalogues: list[Catalogue], lines: Iterable[str]) -> None:
    given = dict(line.strip("\n").partition(" ")[::2] for line in lines if line.strip() and line[0] != "#")
    entries = [(catalogue.key(entry), entry) for catalogue in catalogues for entry in catalogue.entries]
    for key, entry in entries:
        if key in given:
            translate(entry, given[key].replace("\\n", "\n"))
    for key in given.keys() - dict(entries).keys():
        print(f"No entry has the key {key}.", file=sys.stderr)


def update(catalogues: list[Catalogue], known: Iterable[Catalogue]) -> None:
    """What one app has translated holds for all."""
    entries = [(app.key(entry), entry) for app in known if app.is_app for entry in app.stored]
    entries += [(app.key(entry), entry) for app in catalogues if app.is_app for entry in app.entries]
    said = {key: chinese(entry) for key, entry in entries if not fault_of(entry)}
    for catalogue in catalogues:
        for entry in catalogue.entries:
            if not chinese(entry):
                translate(entry, said.get(catalogue.key(entry), ""))
        catalogue.save()


def show(catalogues: list[Catalogue], everything: bool) -> None:
    for catalogue in catalogues:
        if entries := [entry for entry in catalogue.entries if everything or fault_of(entry)]:
            print(f"# {catalogue.name}")
        for entry in entries:
            context = f"[{entry.msgctxt}] " if catalogue.is_app and entry.msgctxt else ""
            print(f"{catalogue.key(entry)} {context}{_line(entry)}")


def _line(entry: POEntry) -> str:
    parts = [english(entry)[-1], chinese(entry), chinese(entry) and fault_of(entry)]
    return "  ⇒ ".join(filter(None, parts)).replace("\n", "\\n")


if __name__ == "__main__":
    main()

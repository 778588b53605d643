"""Every message that the source can make has an entry, and fills it."""

import ast
from functools import cache
from itertools import product
from pathlib import Path
from string import Formatter

import pytest

from attribution.hardware.bottleneck import UNITS
from attribution.hardware.effects import DRIVERS
from attribution.journey.names import FAMILIES
from attribution.readers import registry
from attribution.records.messages import FORMATS, variant
from attribution.records.metrics import METRICS
from attribution.text.catalogue import SENTENCES, topic
from hwmodel.tiles import ROLES
from hwmodel.vocabulary import CONTEXT, COUNTERS

ROOT = Path(__file__).parents[3]
ENTRIES = {
    f"{path.stem}.{key}": [entry] if isinstance(entry, str) else entry
    for path in SENTENCES.glob("*.toml")
    for key, entry in topic(path.stem).items()
}


def placeholders(code):
    return {(name, style) for form in ENTRIES[code] for _, name, style, _ in Formatter().parse(form) if name}


@cache
def sources():
    paths = [path for package in ("attribution", "dashboard", "retrotune") for path in (ROOT / package).rglob("*.py")]
    return [ast.parse(text) for path in paths if "records.messages" in (text := path.read_text(encoding="utf-8"))]


def written_codes(node, assigned):
    """Every code that an expression can give, as far as the source spells it out."""
    if isinstance(node, ast.Name):
        return written_codes(assigned[node.id], assigned) if node.id in assigned else []
    if isinstance(node, ast.IfExp):
        return [*written_codes(node.body, assigned), *written_codes(node.orelse, assigned)]
    if is_call(node, "variant"):
        facts = [keyword.arg for keyword in node.keywords]
        choices = [dict(zip(facts, holds, strict=True)) for holds in product([False, True], repeat=len(facts))]
        return [variant(code, **choice) for code in written_codes(node.args[0], assigned) for choice in choices]
    return [node.value] if isinstance(node, ast.Constant) else []


def is_call(node, *names):
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) in names


def assignments_before(call, scope):
    """The last value that each name was given."""
    assigned = {}
    for node in sorted((one for one in ast.walk(scope) if isinstance(one, ast.Assign)), key=lambda one: one.lineno):
        target, value = node.targets[0], node.value
        pairs = zip(getattr(target, "elts", [target]), getattr(value, "elts", [value]), strict=False)
        if node.end_lineno < call.lineno:
            assigned |= {name.id: given for name, given in pairs if isinstance(name, ast.Name)}
    return assigned


def calls():
    for scope in (statement for tree in sources() for statement in tree.body):
        for call in (node for node in ast.walk(scope) if is_call(node, "Message", "say")):
            given = {keyword.arg for keyword in call.keywords}
            yield from ((code, given) for code in written_codes(call.args[0], assignments_before(call, scope)))


def test_entries_use_known_formats():
    assert {name for code in ENTRIES for _, style in placeholders(code) for name in style.split(":")} <= FORMATS.keys()


def test_every_call_names_an_entry_and_gives_its_values():
    found = list(calls())
    assert found
    for code, given in found:
        needed = {name for name, _ in placeholders(code)} | ({"count"} if len(ENTRIES[code]) > 1 else set())
        assert None in given or needed <= given, code  # None stands for **values


@pytest.mark.parametrize(
    ("prefix", "names"),
    [
        ("counter.", [*COUNTERS, *CONTEXT]),
        ("metric.", METRICS),
        ("format.", [known.name for known in registry.FORMATS]),
        ("tile.", ROLES),
        ("unit.", UNITS),
        ("remedy.", UNITS),
        ("effect.", DRIVERS),
        ("part.family_", FAMILIES),
    ],
)
def test_what_the_source_lists_has_its_words(prefix, names):
    assert {prefix + name for name in names} <= ENTRIES.keys()

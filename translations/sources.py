"""The English that is to be translated, as catalogue entries."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from django.utils.translation.template import templatize
from polib import POEntry

from attribution.text.catalogue import SENTENCES, topic
from dashboard import paths

# What each function's leading arguments are.
CALLS = {
    "_": ["msgid"],
    "gettext": ["msgid"],
    "pgettext": ["msgctxt", "msgid"],
    "ngettext": ["msgid", "msgid_plural"],
    "npgettext": ["msgctxt", "msgid", "msgid_plural"],
}
_STRING = r"""u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_TEMPLATE_CALL = re.compile(rf"\b(?:{'|'.join(CALLS)})\({_STRING}(?:, {_STRING})*(?:, ?count)?\)")


def of_topic(name: str) -> Iterator[POEntry]:
    for key, english in (topic(name) if (SENTENCES / f"{name}.toml").exists() else {}).items():
        forms = [english] if isinstance(english, str) else english
        yield POEntry(msgctxt=f"{name}.{key}", **dict(zip(["msgid", "msgid_plural"], forms, strict=False)))


def of_app(name: str) -> Iterator[POEntry]:
    """The templates that are in no folder are `site`'s."""
    loose = paths.TEMPLATES.glob("*.html") if name == "site" else []
    for path in sorted([*loose, *(paths.TEMPLATES / name).rglob("*.html")]):
        yield from of_template(path.read_text(encoding="utf-8"), path)
    for path in sorted((paths.PACKAGE / name).rglob("*.py")):
        if "gettext" in (source := path.read_text(encoding="utf-8")):
            yield from of_python(source, path)


def of_template(source: str, path: Path) -> Iterator[POEntry]:
    for call in _TEMPLATE_CALL.findall(templatize(source, origin=str(path))):
        yield from of_python(call, path)


def of_python(source: str, path: Path) -> Iterator[POEntry]:
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda one: (one.lineno, one.col_offset)):
        function = re.sub("_(lazy|noop)$", "", getattr(call.func, "id", None) or getattr(call.func, "attr", ""))
        given = dict(zip(CALLS.get(function, []), call.args, strict=False))
        texts = {field: text.value for field, text in given.items() if isinstance(text, ast.Constant)}
        if texts.keys() != given.keys():
            raise SystemExit(f"{path}:{call.lineno}: only text that is written out can be translated.")
        if texts:
            yield POEntry(**texts)

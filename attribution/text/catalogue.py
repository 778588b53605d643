"""Sentences by code: `split.no_baseline` is the key `no_baseline` of sentences/split.toml.

A pair is a singular and a plural, chosen by the value named `count`. Stored reports hold codes, so a released code
keeps its entry and needs no new value; its words may change.
"""

import tomllib
from functools import cache
from pathlib import Path

from attribution.text.language import translations

SENTENCES = Path(__file__).with_name("sentences")


@cache
def topic(name: str) -> dict[str, str | list[str]]:
    return tomllib.loads((SENTENCES / f"{name}.toml").read_text(encoding="utf-8"))


def template_of(language: str, code: str, count: int) -> str:
    """With its placeholders unfilled. The code is gettext's context."""
    name, _, key = code.partition(".")
    english = topic(name)[key]
    if isinstance(english, str):
        return translations(language, name).pgettext(code, english)
    return translations(language, name).npgettext(code, english[0], english[1], count)


@cache
def site_code(code: str) -> str:
    """The entry of sentences/site.toml that stands for this one, if there is one."""
    key = code.replace(".", "_")
    return f"site.{key}" if key in topic("site") else code

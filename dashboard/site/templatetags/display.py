"""Filters that every template has without loading them."""

from django import template

from attribution.records import values
from attribution.records.messages import FORMATS, say
from attribution.text import figures
from attribution.text.strings import clipped

register = template.Library()

for _figure in (figures.number, figures.duration, figures.size, figures.ratio, figures.factor, figures.percent):
    register.filter(_figure)
register.filter("value", values.show_value)
register.filter("config", values.show_config)
register.filter("commas", FORMATS["commas"])
register.filter("with_and", FORMATS["and"])


@register.filter("clipped")
def _clipped(text: object, longest: int) -> str:
    """Django's `truncatechars` looks up its ellipsis even for text that fits, which slows a long table."""
    return clipped(str(text), longest)


@register.filter
def word(code: str, topic: str) -> str:
    """`{{ finding.basis|word:"basis" }}` is that entry of the topic's sentences."""
    return say(f"{topic}.{code}")

"""Filters and tags that every template has without loading them."""

from datetime import datetime

from django import template
from django.template.defaultfilters import date
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext, ngettext

from attribution.records import values
from attribution.records.messages import FORMATS, say
from attribution.records.toolchain import show_toolchain
from attribution.text import figures
from attribution.text.strings import clipped
from dashboard.site.styles import STYLE_SHEETS

register = template.Library()

for _figure in (figures.number, figures.duration, figures.size, figures.ratio, figures.factor, figures.percent):
    register.filter(_figure)
register.filter("value", values.show_value)
register.filter("config", values.show_config)
register.filter("toolchain", show_toolchain)
register.filter("commas", FORMATS["commas"])
register.filter("with_and", FORMATS["and"])


@register.simple_tag
def style_sheets(group: str) -> SafeString:
    return format_html_join("", '<link rel="stylesheet" href="{}">', ([static(name)] for name in STYLE_SHEETS[group]))


@register.filter("clipped")
def _clipped(text: object, longest: int) -> str:
    """Django's `truncatechars` looks up its ellipsis even for text that fits, which slows a long table."""
    return clipped(str(text), longest)


@register.filter(expects_localtime=True)
def ago(time: datetime) -> str:
    """In one unit, and as a date after a week."""
    minutes = int((timezone.now() - time).total_seconds() // 60)
    hours, days = minutes // 60, minutes // (24 * 60)
    if days >= 7:
        return date(time)
    if days > 0:
        return ngettext("%(count)s day ago", "%(count)s days ago", days) % {"count": days}
    if hours > 0:
        return ngettext("%(count)s hour ago", "%(count)s hours ago", hours) % {"count": hours}
    if minutes > 0:
        return ngettext("%(count)s minute ago", "%(count)s minutes ago", minutes) % {"count": minutes}
    return gettext("just now")


@register.filter
def word(code: str, topic: str) -> str:
    """`{{ finding.basis|word:"basis" }}` is that entry of the topic's sentences."""
    return say(f"{topic}.{code}")

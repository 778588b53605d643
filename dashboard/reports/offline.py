"""Pages as single files that draw their charts with no server and no network."""

from typing import Any

import django
from django.conf import settings
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from dashboard import paths


def render_offline(template: str, context: dict[str, Any]) -> str:
    """`template` extends reports/offline.html."""
    styles = [paths.STATIC / "app.css", paths.STATIC / "report.css"]
    scripts = [paths.bokeh_script(), paths.STATIC / "charts.js", paths.STATIC / "app.js"]
    assets = {
        "inline_styles": [SafeString(path.read_text(encoding="utf-8")) for path in styles],
        "inline_scripts": [_inside_script(path.read_text(encoding="utf-8")) for path in scripts],
    }
    return render_part(template, context | assets)


def render_part(template: str, context: dict[str, Any]) -> SafeString:
    if not settings.configured:
        _configure_templates()
    return render_to_string(template, context)


def _inside_script(source: str) -> SafeString:
    return SafeString(source.replace("</script", "<\\/script").replace("<!--", "\\x3c!--"))


def _configure_templates() -> None:
    """The site's own settings would create a data folder and a key, which a command on files must not."""
    engine = {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [paths.TEMPLATES],
        "OPTIONS": {"builtins": ["dashboard.site.templatetags.display"]},
    }
    settings.configure(TEMPLATES=[engine], INSTALLED_APPS=["django.contrib.humanize"], USE_I18N=False)
    django.setup()

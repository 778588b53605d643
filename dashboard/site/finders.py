"""Serve the installed Bokeh's own script, so that charts and BokehJS always match and no CDN is needed."""

from collections.abc import Iterable
from typing import Any

from django.contrib.staticfiles.finders import BaseFinder
from django.core.files.storage import FileSystemStorage

from dashboard.paths import bokeh_script


class BokehFinder(BaseFinder):
    def find(self, path: str, find_all: bool = False, **kwargs: Any) -> Any:
        script = bokeh_script()
        if path != script.name:
            return []
        return [str(script)] if find_all else str(script)

    def list(self, ignore_patterns: Iterable[str] | None) -> Iterable[Any]:
        script = bokeh_script()
        return [(script.name, FileSystemStorage(script.parent))]

"""Where things are, in a checkout and when installed. Importing this touches nothing on disk."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
INSTALLED = (PACKAGE / "templates").is_dir()  # the wheel carries templates/ and static/ inside the package
ROOT = PACKAGE if INSTALLED else PACKAGE.parent
TEMPLATES = ROOT / "templates"
STATIC = ROOT / "static"
LOCALES = PACKAGE / "locale"


def data_folder() -> Path:
    default = Path.home() / ".local/share/retrotune" if INSTALLED else ROOT / "data"
    return Path(os.environ.get("RETROTUNE_DATA") or default).expanduser().resolve()


def bokeh_script() -> Path:
    """BokehJS of the installed Bokeh, found without the cost of importing it."""
    from importlib.metadata import distribution

    return Path(str(distribution("bokeh").locate_file("bokeh/server/static/js/bokeh.min.js")))

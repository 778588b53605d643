"""Where tests find their files."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
RECORDED = ROOT / "dashboard/examples/data/recorded"
PUBLISHED = ROOT / "dashboard/examples/data/published"
CORPUS = Path(os.environ.get("RETROTUNE_CORPUS", ROOT.parent / "shared/data"))


def corpus(relative):
    """Other people's public files are not part of the project, so tests that read them skip without them."""
    path = CORPUS / relative
    if not path.exists():
        pytest.skip(f"the corpus of public files is absent (set RETROTUNE_CORPUS): {relative}")
    return path

"""Where tests find their files."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
RECORDED = ROOT / "dashboard/examples/data/recorded"
PUBLISHED = ROOT / "dashboard/examples/data/published"
CASES = ROOT / "tests/attribution/readers/mapping/cases"
CORPUS = Path(os.environ.get("RETROTUNE_CORPUS") or ROOT.parent / "shared/data")


def corpus(relative):
    """Other people's public files are not part of the project, so their tests skip where nobody has provided them."""
    if not (CORPUS.is_dir() or os.environ.get("RETROTUNE_CORPUS")):
        pytest.skip(f"{CORPUS} is absent; set RETROTUNE_CORPUS to the folder of public files")
    assert (CORPUS / relative).exists(), f"{CORPUS} lacks {relative}"
    return CORPUS / relative

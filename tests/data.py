"""Where tests find their files."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
RECORDED = ROOT / "dashboard/examples/data/recorded"
PUBLISHED = ROOT / "dashboard/examples/data/published"
CASES = ROOT / "tests/attribution/readers/mapping/cases"
LATER_RUNS = ROOT / "tests/dashboard/knowledge/fixtures"
CORPUS = Path(os.environ.get("RETROTUNE_CORPUS") or ROOT.parent / "shared/data")


def corpus(relative):
    """Other people's public files are not part of the project, so their tests skip where nobody has provided them."""
    if not (CORPUS.is_dir() or os.environ.get("RETROTUNE_CORPUS")):
        pytest.skip(f"{CORPUS} is absent; set RETROTUNE_CORPUS to the folder of public files")
    assert (CORPUS / relative).exists(), f"{CORPUS} lacks {relative}"
    return CORPUS / relative


def recorded_shapes(name, *sizes):
    """A named log of the recorded sweep's rows that start with these sizes."""
    header, *rows = (RECORDED / name).read_text().splitlines()
    return name, "\n".join([header, *(row for row in rows if row.startswith(sizes))])

"""Strangers' sweep tables, against the model-labelled roles in their manifest."""

import csv

from attribution.readers.files import read_records
from attribution.readers.options import ReadOptions
from tests.data import corpus
from tests.reader_fixtures import in_doubt


def spellings(name):
    """A packed or nested column is labelled by either part."""
    return {part.strip("# ") for part in (name, *name.rsplit(".", 1))}


def labelled(entry, *fields):
    return {name.strip("# ") for field in fields for name in entry[field].split(",")}


def faults(trials, entry):
    measure = trials.provenance.time_column
    if not spellings(measure) & labelled(entry, "measure", "also_fair"):
        yield measure
    for column in trials.provenance.columns:
        names, side = spellings(column.name), {"param": "params", "shape": "shape"}.get(column.role)
        side = "shape" if column.role in ("operator", "dtype", "device") else side
        wanted = next((field for field in ("params", "shape") if names & labelled(entry, field)), None)
        if column.varies and side != wanted and not names & labelled(entry, "either"):
            yield column.name


def test_a_table_is_read_right_or_asked_about_and_over_a_third_need_no_question():
    with corpus("tables/MANIFEST.tsv").open() as listed:
        entries = list(csv.DictReader(listed, delimiter="\t", quoting=csv.QUOTE_NONE))
    logs = [read_records([corpus(f"tables/{entry['file']}")], ReadOptions())[0][1] for entry in entries]
    unasked = {
        entry["file"]: list(faults(log, entry)) for log, entry in zip(logs, entries, strict=True) if not in_doubt(log)
    }
    assert {file: wrong for file, wrong in unasked.items() if wrong} == {}
    assert len(unasked) >= 0.35 * len(entries)

"""What every reader must do, on every file under fixtures/<format name>/."""

import csv
import dataclasses
import io
import random
import re

import msgspec
import numpy as np
import pytest

from attribution.readers import registry
from attribution.readers.parsing import delimited
from attribution.readers.source import Source
from attribution.readers.summary import summarise
from attribution.records.codec import in_words
from attribution.records.errors import InputError
from attribution.records.trials import Trials
from tests.reader_fixtures import all_fixtures, fixture

FIXTURES = all_fixtures()
TABLES = (".csv", ".tsv")
TITLED = (*TABLES, ".log", ".txt")
TITLE = "Nightly run\n\n"
CHINESE_TITLE = "昨天晚上的调优结果如下所示\n\n"
CUTS = 40
# These tell how the file was read, which may differ; the rest is what it says.
HOW_READ = {"notes", "columns", "fingerprint"}


def comparable(value, fold=str):
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif isinstance(value, msgspec.Struct):
        value = msgspec.structs.asdict(value)
    elif isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {fold(str(key)): comparable(item, fold) for key, item in value.items() if key not in HOW_READ}
    if isinstance(value, list | tuple):
        return [comparable(item, fold) for item in value]
    if isinstance(value, float):
        return f"{value:.12g}"
    return fold(value) if isinstance(value, str) else value


def is_delimited(sample):
    return sample.name.endswith(TABLES) and not sample.data.lstrip().startswith((b"{", b"["))


def is_json(sample):
    return sample.name.endswith((".json", ".jsonl"))


def with_separator_rows(sample):
    return sample.data.rstrip(b"\n") + (b"\n\t\t\n" if sample.name.endswith(".tsv") else b"\n,,\n")


def takes_title(sample):
    return sample.name.endswith(TITLED) and not sample.data.lstrip().startswith((b"{", b"["))


def as_in_europe(sample):
    separator = "\t" if sample.name.endswith(".tsv") else ","
    rows = csv.reader(io.StringIO(sample.data.decode()), delimiter=separator, skipinitialspace=True)
    out = io.StringIO()
    csv.writer(out, delimiter=";", lineterminator="\n").writerows(
        [cell.replace(".", ",") if re.fullmatch(r"\s*-?\d+\.\d+([eE][-+]?\d+)?\s*", cell) else cell for cell in row]
        for row in rows
    )
    return out.getvalue().encode()


def with_header(sample, change):
    header = delimited.find_header(Source(sample.name, sample.data))
    lines = sample.data.decode().split("\n")
    if header:
        lines[header.line - 1] = change(lines[header.line - 1])
    return "\n".join(lines).encode()


def with_blank_rows(sample):
    first, *middle = sample.data.decode().splitlines(keepends=True)
    if is_delimited(sample) and len(middle) > 1 and not middle[-1].count('"') % 2:
        middle.insert(-1, "\n")
    return "".join(["\n", first, *middle, "\n\n"]).encode()


def in_gbk(sample):
    return ((CHINESE_TITLE if takes_title(sample) else "") + sample.data.decode()).encode("gb18030")


def is_text(sample):
    return not sample.name.endswith(".db")


# name: (which files people save that way, the saved bytes)
SAVED = {
    "bom": (is_text, lambda sample: b"\xef\xbb\xbf" + sample.data),
    "crlf": (is_text, lambda sample: sample.data.replace(b"\n", b"\r\n")),
    "utf-16": (is_text, lambda sample: sample.data.decode().replace("\n", "\r\n").encode("utf-16")),
    "gbk": (is_text, in_gbk),
    "blank-rows": (is_text, with_blank_rows),
    "no-last-line-break": (is_text, lambda sample: sample.data.rstrip(b"\n")),
    "title": (takes_title, lambda sample: TITLE.encode() + sample.data),
    "old-mac": (is_text, lambda sample: sample.data.replace(b"\r\n", b"\n").replace(b"\n", b"\r")),
    "fenced": (is_text, lambda sample: b"```\n" + sample.data.rstrip(b"\n") + b"\n```\n"),
    "comment": (is_json, lambda sample: b"// nightly run\n" + sample.data),
    "last-comma": (is_json, lambda sample: re.sub(rb"(\s*[]}]\s*)\Z", rb",\1", sample.data)),
    "separator-rows": (is_delimited, with_separator_rows),
    "semicolons": (is_delimited, as_in_europe),
    "upper-case": (is_delimited, lambda sample: with_header(sample, str.upper)),
    "lower-case": (is_delimited, lambda sample: with_header(sample, str.lower)),
}
CASES = [(sample, way) for sample in FIXTURES for way, (applies, _) in SAVED.items() if applies(sample)]


def test_every_format_has_a_fixture_and_every_fixture_a_format():
    assert {sample.format for sample in FIXTURES} == {known.name for known in registry.FORMATS}


@pytest.mark.parametrize("sample", FIXTURES, ids=str)
def test_a_file_is_recognised_by_its_content(sample):
    nameless = Source("upload", sample.data)
    assert next(known.name for known in registry.FORMATS if known.recognises(nameless)) == sample.format


@pytest.mark.parametrize("sample", FIXTURES, ids=str)
def test_a_record_names_its_format_and_holds_together(sample):
    record = sample.read()
    assert in_words(summarise(record))["format"] == sample.format
    if isinstance(record, Trials):
        columns = [record.operator, record.dtype, record.device, *record.shape.values(), *record.params.values()]
        assert {len(column.codes) for column in columns} == {len(record)}
        assert (record.failure.where(lambda reason: reason is None) == (record.time_us > 0)).all()
        assert not record.shape.keys() & record.params.keys()


@pytest.mark.parametrize(("sample", "way"), CASES, ids=str)
def test_however_a_file_is_saved_it_says_the_same(sample, way):
    fold = str.casefold if way.endswith("-case") else str
    assert comparable(sample.read(SAVED[way][1](sample)), fold) == comparable(sample.read(), fold)


@pytest.mark.parametrize(
    ("name", "word", "retyped"),
    [
        ("cutlass/sweep.gemm.csv", ",gemm,", ",gemm.,"),
        ("cutlass/sweep.gemm.csv", ",CUTLASS,", ",ＣＵＴＬＡＳＳ.,"),
        ("helion/softmax.csv", ",ok,", ",OK.,"),
        ("op_statistic/op_statistic.csv", "600.5", "６００．５"),
    ],
)
def test_a_cell_that_was_typed_again_says_the_same(name, word, retyped):
    sample = fixture(name)
    assert word.encode() in sample.data
    assert comparable(sample.read(sample.data.replace(word.encode(), retyped.encode(), 1))) == comparable(sample.read())


@pytest.mark.parametrize("name", ["msprof_op/OpBasicInfo.csv", "launch-table/mixes.config.csv"])
def test_a_closing_total_is_no_launch(name):
    sample = fixture(name)
    total = b"Total," + sample.data.splitlines()[-1].partition(b",")[2]
    assert comparable(sample.read(sample.data + total)) == comparable(sample.read())


@pytest.mark.parametrize("sample", FIXTURES, ids=str)
def test_a_file_cut_short_gives_a_result_or_a_message_that_names_it(sample):
    """A seeded sample of places; `python -m benchmarks.fuzz --cuts` tries every byte."""
    for end in random.Random(0).sample(range(len(sample.data)), min(CUTS, len(sample.data))):
        try:
            assert summarise(sample.read(sample.data[:end]))["format"]
        except InputError as error:
            assert sample.name in str(error)

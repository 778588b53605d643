import csv
from codecs import BOM_UTF8

import pytest

from attribution.measuring.machine import Machine
from attribution.measuring.run_file import RunFile
from attribution.measuring.runs import Run
from attribution.records.errors import InputError


def test_the_first_row_with_chinese_marks_the_file_for_excel_and_keeps_it_locked(tmp_path):
    path = tmp_path / "runs.csv"
    file = RunFile(path, [], ["layout"], "#1")
    file.open()
    marks = []
    for number, layout in enumerate(["row", "分块", "转置", "column"]):
        file.append({}, Run({"layout": layout}, "mix", number, "today", 5.0), Machine("host", "cpu", {}))
        marks.append(path.read_bytes().count(BOM_UTF8))

    assert marks == [0, 1, 1, 1] and path.read_bytes().startswith(BOM_UTF8)
    rows = csv.DictReader(path.read_text("utf-8-sig").splitlines())
    assert [row["layout"] for row in rows] == ["row", "分块", "转置", "column"]
    other = RunFile(path, [], ["layout"], "#1")
    with pytest.raises(InputError, match="another"):
        other.open()
    assert other.count == 4 and list(tmp_path.iterdir()) == [path]
    other.close()
    file.close()

"""An Excel workbook as one CSV file per sheet, so that every reader of tables reads workbooks too."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from attribution.readers import limits
from attribution.readers.limits import OverLimit
from attribution.records.errors import InputError, about_file
from attribution.records.messages import Message
from attribution.records.values import canonical

ROW_NUMBER = re.compile(rb"""\br\s*=\s*["'][A-Za-z]*(\d{1,12})""")
COLUMN_LETTERS = re.compile(rb"""\br\s*=\s*["']([A-Za-z]{1,8})\d""")


def sheets_as_csv(name: str, data: bytes, parts: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
    for _, content in parts:
        if b"sheetData" in content and _extent(content) > limits.SHEET_CELLS:
            raise OverLimit(name, limits.SHEET_CELLS, "sheet")
    try:
        sheets = _filled_sheets(CalamineWorkbook.from_filelike(io.BytesIO(data)))
    except CalamineError as error:
        raise InputError(about_file(name, Message("file.damaged_workbook", detail=str(error)))) from error
    if not sheets:
        raise InputError(about_file(name, Message("file.empty_workbook")))
    for title, content in sheets.items():
        yield (f"{name}/{title}" if len(sheets) > 1 else name), content


def _extent(sheet_xml: bytes) -> int:
    """Two cells in far corners make a tiny file and a huge grid."""
    rows = max(map(int, set(ROW_NUMBER.findall(sheet_xml))), default=0)
    return rows * max(map(_column_number, set(COLUMN_LETTERS.findall(sheet_xml))), default=0)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _filled_sheets(book: CalamineWorkbook) -> dict[str, bytes]:
    sheets = {}
    for sheet in book.sheets_metadata:
        shown = sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        if shown and (rows := book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python()):
            text = io.StringIO()
            csv.writer(text, lineterminator="\n").writerows(map(canonical, row) for row in rows)
            sheets[sheet.name] = text.getvalue().encode()
    return sheets

"""Widths and line breaks in a terminal."""

from attribution.text.terminal import lines_of, width_of
from dashboard.reports.tables import Table


def test_a_chinese_character_takes_two_columns():
    assert [width_of(text) for text in ("abc", "算子", "2.31×", "e\u0301", "（µs）")] == [3, 4, 5, 1, 6]


def test_tables_line_up():
    table = Table(["参数", "加速比"], [["block_m", "1.20×"], ["分块", "10.00×"]])
    assert table.text().splitlines() == ["  参数     加速比", "  block_m   1.20×", "  分块     10.00×"]


def test_chinese_breaks_between_characters_but_not_before_punctuation():
    assert lines_of("贡献最大，其次是（block_m）。", 8) == ["贡献最", "大，其次", "是", "（block_m）。"]


def test_an_option_is_never_broken():
    assert lines_of("Add --fail-over 5% to it.", 10) == ["Add", "--fail-over", "5% to it."]

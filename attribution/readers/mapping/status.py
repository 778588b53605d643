"""Which trials failed and why, and which is the baseline, from every way of saying so."""

import re

import numpy as np
from numpy.typing import NDArray

from attribution.readers.mapping.names import hint_of
from attribution.readers.parsing.cells import Cells, Table
from attribution.records.column import ABSENT, Column
from attribution.records.values import Value
from attribution.records.words import words_of

Flags = NDArray[np.bool_]
PASSED = re.compile(
    r"(?i)\W*(ok|okay|pass|passed|success\w*|succeeded|completed?|done|finished|valid|correct|verified|match|good|ran"
    r"|true|yes|y|t|none|null|no[ _]?errors?|not[ _](verified|checked|tested)|un(verified|checked)|cuda_?success"
    r"|成功|通[过過]|正[确確]|正常|完成|有效|是|[无無]|[✓✔✅√])\W*"
)
_WRONG = r"incorrect|wrong|mismatch|inaccurate|not[ _](correct|close|equal)"
_WRONG += r"|[不未]通[过過]|不正[确確]|不一致|不[达達][标標]|结果错误"
WRONG = re.compile(rf"(?i){_WRONG}")
FAILED = re.compile(
    rf"(?i){_WRONG}|fail|error|exception|invalid|illegal|time[d ]*_?out|out[ _]?of[ _]?(res|mem|shared)|crash|abort"
    r"|segfault|killed|reject|infeasible|pruned|early.?stop|stopped.?early|skip|unsupported|not[ _](supported|run|ok)"
    r"|exceed|too[ _](large|many|big)|(?<![a-z])(oom|oor|err|nan|bad|hang|ng|nok|dnf)(?![a-z])|[✗✘❌]"
    r"|失[败敗]|错误|錯誤|超[时時]|[异異]常|溢出|不支持|[无無]效|跳[过過]|不足"
)
NO = re.compile(r"(?i)\W*(no|n|f|否|×|x)\W*")
CORRECTNESS = re.compile(r"correct|verif|check|match|close|accura|tol|wrong|validat")
VAGUE = re.compile(r"(?i)fail(ed|ure)?|error|err|失败")
PLAIN_VERDICT = re.compile(r"(?i)\W*(ok|pass(ed)?|fail(ed)?|success|通过|成功|失败|[✓✅❌])\W*")
SAYS_OK = re.compile(r"(?i)\W*((ok|pass\w*|yes)\b|通过|正确|[✓✔✅√])")
UNCHECKED = re.compile(r"(?i)skip|ref|base|exact|identical|bit|close|基线|基准|一致|^[\W\d]*\w?[\W\d]*$")
BASELINE_LABEL = re.compile(r"(?i)\W*(baseline|default|基线|基准|默认)(\W*(config\w*|配置))?\W*")
MARK = re.compile(r"(?i)1|true|yes|y|x|\*|baseline|default|是|基线|[✓✔✅√]")
LONGEST_REASON = 200


def looks_like_status(cells: Cells) -> bool:
    """Words such as PASS and FAIL say so under any header."""
    words = cells.sample.words
    is_verdict = (len(word) < 20 and (PASSED.fullmatch(word) or FAILED.search(word)) for word in words)
    return any(map(PLAIN_VERDICT.fullmatch, words)) and all(is_verdict)


def holds_marks(name: str, cells: Cells) -> bool:
    """A baseline's column marks rows, or holds its time."""
    return hint_of(name) != "baseline time" and not (cells.sample.numbers % 1 + cells.sample.numbers // 2 > 0).any()


def baseline_marks(table: Table, marked: list[str], labels: list[str]) -> Flags | None:
    """From a column of marks, else from a label that says "baseline"."""
    marked = [name for name in marked if holds_marks(name, table[name])]
    marks = (table[name].matching((MARK if marked else BASELINE_LABEL).fullmatch) for name in marked or labels)
    return next((mark for mark in marks if mark.any() and not mark.all()), None)


def failures(table: Table, timed: Flags) -> Column:
    """The most telling reason that any of these columns gives for each row, or None."""
    codes, levels = np.full(len(timed), ABSENT), list[Value]()
    is_open = np.ones(len(timed), dtype=np.bool_)
    for name in sorted(table, key=lambda name: ({"time": 0, "error": 1, "note": 3}.get(hint_of(name), 2), name)):
        reasons = _reasons(name, table[name].column, timed)
        given = is_open & reasons.where(bool)
        codes[given] = reasons.codes[given] + len(levels)
        levels += reasons.levels
        is_open &= ~reasons.where(lambda reason: bool(reason) and not VAGUE.fullmatch(reason))
    return Column.from_codes(codes, levels).compacted()


def _reasons(name: str, column: Column, timed: Flags) -> Column:
    hint, plain = hint_of(name), "incorrect" if CORRECTNESS.search(words_of(name)) else "failed"
    # A numeric status may be an exit code or a flag: success is what most timed rows have.
    usual = column.levels[np.bincount(column.codes[timed] + 1, minlength=2)[1:].argmax()] if column.levels else 0
    success = usual if hint != "error" and usual in (0, 1, 200) else 0
    # Where a check says PASS of some rows, anything else that it says is no pass.
    is_strict = hint == "passed" and any(SAYS_OK.match(str(level)) for level in column.levels)

    def reason(value: Value, has_time: bool) -> str | None:
        if value in (None, ()):
            return None
        if isinstance(value, bool):
            return (name if hint == "error" else plain) if value == (hint == "error") else None
        if isinstance(value, int | float):
            is_wrong = hint != "note" and (value <= 0 if hint == "passed" else value != success)
            return None if not is_wrong else plain if hint == "passed" else f"{name} {value}"
        is_no_pass = is_strict and not (SAYS_OK.match(str(value)) or UNCHECKED.search(str(value)))
        return _text_reason(str(value), hint, plain, has_time and not is_no_pass)

    reasons = [reason(level, has_time) for has_time in (True, False) for level in column.levels]
    codes = np.where(timed | (column.codes == ABSENT), column.codes, column.codes + len(column.levels))
    return Column(codes, tuple(reasons))


def _text_reason(text: str, hint: str, plain: str, has_time: bool) -> str | None:
    shown = " ".join(text.split())[:LONGEST_REASON]
    if hint == "error" and re.fullmatch("(?i)yes|y|t|是", text):
        return plain
    if hint == "error":
        return None if PASSED.fullmatch(text) or NO.fullmatch(text) else shown
    if hint == "note":
        return shown if not has_time or WRONG.search(text) or VAGUE.fullmatch(text) else None
    if PASSED.fullmatch(text) or (hint == "passed" and has_time and re.match(r"(?i)skip", text)):
        return None
    if NO.fullmatch(text) or (plain == "incorrect" and VAGUE.fullmatch(text)):
        return plain
    return shown if not has_time or (FAILED.search(text) and not SAYS_OK.match(text)) else None

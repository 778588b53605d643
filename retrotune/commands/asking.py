"""The question about a table's columns: asked at a terminal, and printed with options to paste for a script."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from attribution.readers.files import ANSWERED, folder_for
from attribution.readers.mapping.questions import MAPPING_FILE, as_flags, mapping_of, save_in
from attribution.readers.options import ReadOptions
from attribution.readers.summary import measure_name
from attribution.records.errors import AmbiguousInput, InputError
from attribution.records.messages import Message, say, variant
from attribution.records.names import find_name
from attribution.records.trials import Provenance, Role
from attribution.records.typed import parse_assignments
from attribution.text.figures import UNSTATED_UNIT
from attribution.text.strings import printable
from attribution.text.terminal import padded, width_of

MOST_SHOWN = 40
ROLES = get_args(Role)


def run_asking(run: Callable[[], int], files: list[Path]) -> int:
    """Runs a command again after each answer."""
    answered: dict[str, ReadOptions] = {}
    token = ANSWERED.set(answered)
    try:
        while True:
            try:
                return run()
            except AmbiguousInput as question:
                table = question.table
                if not (table and table.fingerprint) or table.fingerprint in answered or not _is_terminal():
                    raise
                answered[table.fingerprint] = mapping = _ask(question, table)
                _offer_to_save(folder_for(question.message.values["file"], files), {table.fingerprint: mapping})
    finally:
        ANSWERED.reset(token)


def in_full(question: AmbiguousInput, table: Provenance) -> str:
    if question.option == "unit":  # as an option of this command, it would apply to every file
        return f"{question}\n{printable(say('ask.unit', file=shlex.quote(question.message.values['file'])))}"
    options = say("table.settle", options=as_flags(question.proposal))
    return "\n".join(
        [str(question), "", *_proposal(table), "", printable(options), say("ask.others", file=MAPPING_FILE)]
    )


def _is_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def _proposal(table: Provenance) -> list[str]:
    """The doubtful columns come first, each with its reason."""
    columns = sorted(table.columns, key=lambda column: (not column.doubt, not column.varies))[:MOST_SHOWN]
    width = min(32, max(width_of(column.name) for column in columns))
    lines = []
    for column in columns:
        mark, examples = "?" if column.doubt else " ", ", ".join(column.examples)[:40]
        lines += [f"{mark} {padded(column.name, width)}  {column.role:<8}  {examples}"]
        lines += [f"      {column.doubt}"] if column.doubt else []
    lines += ["  " + say("list.more", count=len(table.columns) - MOST_SHOWN)] if len(table.columns) > MOST_SHOWN else []
    times = sum(column.role == "time" for column in table.columns)
    measure = measure_name(table.time_column, {column.name: column.role for column in table.columns})
    has_unit = table.unit not in (None, UNSTATED_UNIT, table.time_column)
    code = variant("ask.higher" if table.direction == "higher" else "ask.lower", unit=has_unit)
    lines += ["", say(code, name=measure, unit=table.unit)] if table.time_column and times < 2 else []
    return list(map(printable, lines))


def _ask(question: AmbiguousInput, table: Provenance) -> ReadOptions:
    print(question, "", *_proposal(table), "", sep="\n", file=sys.stderr)
    example = next((column.name for column in table.columns if column.doubt and not column.is_measure), "size")
    while True:
        if (typed := _typed(say("ask.prompt", name=example))) is None:
            raise question
        try:
            mapping = _corrected(mapping_of(table, ReadOptions()), typed)
            if mapping.unit or "unit" not in question.proposal:
                return mapping
            print(say("ask.needs_unit"), file=sys.stderr)
        except InputError as error:
            print(error, file=sys.stderr)


def _corrected(mapping: ReadOptions, typed: str) -> ReadOptions:
    stated = {}
    for name, value in ((name, str(value)) for name, value in parse_assignments(typed).items()):
        if name == "time" and value not in ROLES:
            name, value = value, "time"
        if (column := find_name(name, mapping.roles)) and value in ROLES:
            is_new = value == "time" and mapping.roles[column] != "time"
            roles = {
                other: "outcome" if is_new and role in ("time", "repeat") else role
                for other, role in mapping.roles.items()
            }
            mapping = replace(mapping, roles=roles | {column: value}, direction=None if is_new else mapping.direction)
        elif name == "unit" or (name == "direction" and value in ("lower", "higher")):
            stated[name] = value
        else:
            raise InputError(Message("ask.unknown", name=name, value=value, roles=ROLES))
    return replace(mapping, **({"direction": None} if "unit" in stated else {}) | stated)


def _offer_to_save(folder: Path, mappings: dict[str, ReadOptions]) -> None:
    typed = _typed(say("ask.save", file=str(folder / MAPPING_FILE)))
    if typed is not None and typed.lower() in ("", "y", "yes"):
        try:
            save_in(folder, mappings)
        except InputError as error:
            print(error, file=sys.stderr)


def _typed(prompt: str) -> str | None:
    """None at the end of the input. The prompt stays out of standard output, which may be JSON."""
    print(prompt, end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    return line.strip() if line else None

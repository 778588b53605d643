"""A table that Retrotune wrote: runs to be timed, or trials. The order of its columns says what they are."""

import re

from msgspec.structs import replace

from attribution.readers.layout import Layout
from attribution.readers.mapping.mapped import MappedTable
from attribution.readers.mapping.read import read_columns
from attribution.readers.options import ReadOptions
from attribution.readers.parsing import delimited
from attribution.readers.parsing.cells import Cells, row_count, table_of
from attribution.readers.source import Source
from attribution.records.csv_text import FORMULA_STARTS
from attribution.records.messages import Message
from attribution.records.sheet_columns import BASELINE, MARKER, STATUS
from attribution.records.trials import Role, Trials
from attribution.records.units import unit_in

OWN: dict[str, Role] = {BASELINE: "baseline", STATUS: "status", MARKER: "ignored"}
OWN |= {"operator": "operator", "dtype": "dtype", "device": "device"}
RELATIVE = re.compile(r"(?i)(.+) \((lower|higher) is better\)")
ESCAPED = tuple(f"'{start}" for start in FORMULA_STARTS)


def read_run_sheet(source: Source, options: ReadOptions) -> Trials:
    table = table_of(delimited.read_frame(source, [MARKER, STATUS], OWN))
    names, rows = list(table), delimited.read_dicts(source, [MARKER, STATUS], OWN)
    marker, status = names.index(MARKER), names.index(STATUS)
    if status <= marker + 1 or status + 1 == len(names):
        raise source.error(Message("table.sheet_moved", marker=MARKER, status=STATUS))
    if not rows or row_count(table) != len(rows):
        raise source.error(Message("table.sheet_stray" if rows else "table.no_trials"))
    roles = {
        name: OWN.get(name, "shape" if place < marker else "param") for place, name in enumerate(names[: status + 1])
    }
    for name in (name for name in roles if name not in OWN):
        texts = [row[name][1:] if row[name].startswith(ESCAPED) else row[name] or float("nan") for row in rows]
        table[name], roles[name] = Cells.of(texts), roles[name] if any(row[name] for row in rows) else "ignored"
    # The sheet's own unit stands: options given for the log beside it must not rescale these times.
    time, relative = names[status + 1], RELATIVE.fullmatch(names[status + 1])
    unit = relative[1] if relative else None if unit_in(time) else options.unit
    stated = ReadOptions(roles=roles, time=time, unit=unit, direction=relative[2].lower() if relative else None)  # type: ignore[arg-type]
    stated = replace(stated, params=[name for name in roles if roles[name] == "param"])
    trials = read_columns(MappedTable(source, stated, Layout("run-sheet"), table, []))
    return trials.with_provenance(winners_only=False, fingerprint=None)

"""A table that Retrotune wrote: runs to be timed, or trials. The order of its columns says what they are."""

import re
from dataclasses import replace as replace_fields

import numpy as np
from msgspec.structs import replace

from attribution.readers.layout import ROW, Layout
from attribution.readers.mapping.mapped import MappedTable
from attribution.readers.mapping.read import read_columns
from attribution.readers.options import ReadOptions
from attribution.readers.parsing import delimited
from attribution.readers.parsing.cells import Cells, row_count, table_of
from attribution.readers.source import Source
from attribution.records.column import Column, group_ids
from attribution.records.csv_text import FORMULA_STARTS
from attribution.records.messages import Message
from attribution.records.sheet_columns import (
    BASELINE,
    CAUSE,
    HOST,
    MACHINE,
    MARKER,
    MEASURED,
    PURPOSE,
    SITTING,
    STATUS,
    TOOLCHAIN,
    TURN,
    WARM_UP,
)
from attribution.records.toolchain import parse_toolchain
from attribution.records.trials import LABELS, Role, Trials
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
    roles: dict[str, Role] = {name: OWN.get(name, "shape") for name in names[: marker + 1]}
    roles |= {name: "param" if name in LABELS else OWN.get(name, "param") for name in names[marker + 1 : status + 1]}
    for name in (name for name in roles if roles[name] in ("shape", "param")):
        texts = [_unescaped(row[name]) or float("nan") for row in rows]
        table[name], roles[name] = Cells.of(texts), roles[name] if any(row[name] for row in rows) else "ignored"
    # The sheet's own unit stands: options given for the log beside it must not rescale these times.
    time, relative = names[status + 1], RELATIVE.fullmatch(names[status + 1])
    unit = relative[1] if relative else None if unit_in(time) else options.unit
    table = {name: cells for name, cells in table.items() if name not in MEASURED} | {ROW: Cells(np.arange(len(rows)))}
    roles[ROW] = "outcome"
    stated = ReadOptions(roles=roles, time=time, unit=unit, direction=relative[2].lower() if relative else None)  # type: ignore[arg-type]
    stated = replace(stated, params=[name for name in roles if roles[name] == "param"])
    trials = read_columns(MappedTable(source, stated, Layout("run-sheet"), table, []))
    kept = trials.outcomes.pop(ROW).astype(np.intp)
    trials = replace_fields(trials, sheet_number=table[MARKER].numbers[kept])
    trials = trials.with_provenance(winners_only=False, fingerprint=None)
    is_measured = set(MEASURED) <= set(names) and np.isfinite(table[MARKER].numbers[kept]).all()
    return _in_turns(trials, [rows[row] for row in kept.tolist()]) if is_measured else trials


def _in_turns(trials: Trials, rows: list[dict[str, str]]) -> Trials:
    """As `measure` wrote it. A warm-up is no trial, unless it is all that there is of its configuration."""
    own = {name: Column.of(_unescaped(row[name]) or None for row in rows) for name in MEASURED}
    is_warm_up = own[PURPOSE].where(lambda purpose: purpose == WARM_UP)
    config = group_ids([*trials.identity, *trials.params.values()], len(rows))
    # Each sitting begins a workload with its baseline.
    first = np.unique(group_ids([*trials.identity, own[SITTING]], len(rows)), return_index=True)[1]
    baselines = [*config[own[PURPOSE].where(lambda purpose: purpose == "baseline")], *config[first[is_warm_up[first]]]]
    causes = (None if ran else own[CAUSE].value(row) or trials.failure.value(row) for row, ran in enumerate(trials.ran))
    marked = replace_fields(
        trials.with_provenance(toolchain=parse_toolchain(own[TOOLCHAIN].value(-1) or "")),
        turn={name: own[name] for name in TURN},
        setup={"host": own[HOST], "machine": own[MACHINE]},
        failure=Column.of(causes),
        is_baseline=np.isin(config, baselines),
        sequence=trials.sheet_number,
    )
    return marked.take(~is_warm_up | (trials.ran & ~np.isin(config, config[~is_warm_up & trials.ran])))


def _unescaped(text: str) -> str:
    return text[1:] if text.startswith(ESCAPED) else text

"""rocprofv3's SQLite database. Its views are programs, so the tables under them are read."""

import re
from typing import Any

import msgspec
import pandas as pd

from attribution.readers.counters.amd.gpus import gpus_of
from attribution.readers.counters.amd.launches import profile_of
from attribution.readers.options import ReadOptions
from attribution.readers.parsing.database import Database, opened
from attribution.readers.source import Source
from attribution.records.gpus import GpuList
from attribution.records.profile import Profile

_SIZES = [f"{size}_size_{axis}" for size in ("grid", "workgroup") for axis in "xyz"]
_SIZES += ["group_segment_size", "private_segment_size"]
_DISPATCH = ["dispatch_id", "agent_id", "kernel_id", "event_id", "stream_id", "start", "end", *_SIZES]
_SYMBOL = ["display_name", "arch_vgpr_count", "accum_vgpr_count"]


def read_rocpd(source: Source, options: ReadOptions) -> Profile:
    with opened(source) as database:
        symbols = _table(database, "info_kernel_symbol", "id", *_SYMBOL)
        launches = _joined(_table(database, "kernel_dispatch", *_DISPATCH), "kernel_id", symbols)
        counters = _counters(database)
        agents = _table(database, "info_agent", "id", "extdata")
    launches = launches.rename(columns={"display_name": "kernel_name"}).join(counters, on=["run", "event_id"])
    gpus = gpus_of([(agent, _fields(text)) for agent, text in zip(agents["id"], agents["extdata"], strict=True)])
    gpu = GpuList("rocpd", source.name, gpus).used_by(set(launches["agent_id"]))
    return profile_of("rocpd", source, launches, options, gpu)


def _table(database: Database, name: str, *columns: str) -> pd.DataFrame:
    """Each run has tables of its own, with its ID after the name. `run` is that ending."""
    found = filter(None, (re.fullmatch(f"rocpd_{name}(_[0-9a-f_]+|)", table) for table in sorted(database.tables)))
    rows = [(table[1], *row) for table in found for row in database.rows(table[0], *columns)]
    frame = pd.DataFrame(rows, columns=["run", *columns])
    keys = [column for column in columns if column == "id" or column.endswith("_id")]
    return frame.assign(**{key: pd.to_numeric(frame[key], errors="coerce") for key in keys})


def _joined(table: pd.DataFrame, key: str, described: pd.DataFrame) -> pd.DataFrame:
    return table.join(described.drop_duplicates(["run", "id"]).set_index(["run", "id"]), on=["run", key])


def _counters(database: Database) -> pd.DataFrame:
    """A column for each, by run and event. A counter has a row for each of its instances."""
    names = _table(database, "info_pmc", "id", "name")
    events = _joined(_table(database, "pmc_event", "event_id", "pmc_id", "value"), "pmc_id", names)
    keys = [events["run"], events["event_id"], events["name"].map(lambda name: str(name).lower())]
    return pd.to_numeric(events["value"], errors="coerce").groupby(keys).sum(min_count=1).unstack()


def _fields(text: Any) -> dict[str, Any]:
    try:
        return msgspec.json.decode(str(text), type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return {}

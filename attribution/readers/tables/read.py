"""Tables as trials."""

import re

import numpy as np

from attribution.readers import delimited
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.readers.tables.assemble import assemble
from attribution.readers.tables.cells import table_of
from attribution.records.trials import Provenance, Trials


def read_delimited(source: Source, options: ReadOptions) -> Trials:
    table = table_of(delimited.read_frame(source))
    if not {"fps", "time_us"} & set(table):
        raise source.error("no column holds a time")
    rate = "fps" in table
    shape = options.shape or [name for name in table if re.fullmatch("[A-Z]|size|shape|kernel|out_channels", name)]
    other = "status|time_us.*|n_regs|n_spills|shared_bytes|operator|baseline|fps|matrix_util_pct|dram_gb_per_s|tflops"
    params = options.params or [name for name in table if name not in shape and not re.fullmatch(other, name)]
    repeats = [cells.numbers for name, cells in table.items() if name.startswith("time_us_")]
    return assemble(
        source,
        Provenance("homemade-csv", unit="FPS" if rate else "us", rate_scale=1e6 if rate else None),
        time_us=1e6 / table["fps"].numbers if rate else table["time_us"].numbers,
        params={name: table[name] for name in params},
        shape={name: table[name] for name in shape},
        operator=table["operator"].column if "operator" in table else None,
        failure=table["status"].column.mapped(lambda word: None if word == "ok" else word)
        if "status" in table
        else None,
        repeats_us=np.column_stack(repeats) if repeats else None,
        is_baseline=table["baseline"].values if "baseline" in table else None,
    )

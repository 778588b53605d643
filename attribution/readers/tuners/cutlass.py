"""The CSV report of the CUTLASS profiler."""

import re
from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from attribution.readers.merging.merge import merge_trials
from attribution.readers.options import ReadOptions
from attribution.readers.parsing import delimited
from attribution.readers.parsing.cells import Cells
from attribution.readers.source import Source
from attribution.readers.tuners.build import build, no_trials
from attribution.readers.tuners.documents import trial_rows
from attribution.readers.tuners.fields import Columns, combined, dtype_of
from attribution.records.column import ABSENT, Column, group_ids
from attribution.records.identity import commonest_spelling
from attribution.records.messages import Message
from attribution.records.names import keyword
from attribution.records.trials import Provenance, Trials
from attribution.records.units import US_PER_MS
from attribution.records.values import Config, Value

REQUIRED = ["provider", "operationkind", "operation", "disposition", "status", "runtime"]
GEMM_SIZES = {"m": "M", "n": "N", "k": "K"}
CONV_SIZES = {
    "n": "N",
    "c": "C",
    "d": "D",
    "h": "H",
    "w": "W",
    "k": "out_channels",
    "t": "kernel_d",
    "r": "kernel_h",
    "s": "kernel_w",
}
TENSORS = ["a", "b", "c", "activation", "filter", "output"]
WINDOW = re.compile(r"(pad|stride|dilation)_[dhw]")
TUNED = re.compile(
    r"(cta|cluster|warps|inst)_[mnk]|stages|split_k_\w+|raster_order|swizzle_size|op_class|accum|iterator_algorithm"
)
PROBLEM = re.compile(r"alpha|beta|conv_mode|gemm_kind|side_mode|fill_mode|diag_type|blas_mode|problem.sizes|num_groups")
UNUSED = re.compile(r"problem|bytes|flops|flops/byte|gb/s|gflops|m(in|ax)_cc|eq_gemm_provider|runtime_\d+|ld.|[pqz]")
RESTATED = re.compile(r"\d+(x\d+)+|\d+|align\d+|[nt]{2,3}")  # parts of a kernel's name that columns also give
NOTHING = re.compile("")
CLUSTER = ("cluster_m", "cluster_n", "cluster_k")
PRINTED = re.compile(r"CSV Results:\s{0,9}(.{0,500}Problem,Provider,.*\n)((?:(?:[^,\n]*,){8}.*\n?)*)")
VALID = ("passed", "not_verified")
EMPTY = Message("read.cutlass_empty")
COMPLETE = Message("read.cutlass_complete")


def read(source: Source, options: ReadOptions) -> Trials:
    reports = [_read_report(report, options) for report in _reports(source)]
    return reports[0] if len(reports) == 1 else merge_trials(reports)


def _reports(source: Source) -> list[Source]:
    """On the console each run ends in its report, after a page of text for every kernel."""
    if b"CSV Results:" not in source.utf8:
        return [source]
    rows: defaultdict[str, list[str]] = defaultdict(list)
    for header, body in PRINTED.findall(source.text):
        rows[header].append(body)
    return [Source(source.name, (header + "".join(bodies)).encode()) for header, bodies in rows.items()] or [source]


def _read_report(source: Source, options: ReadOptions) -> Trials:
    frame = _frame(source)
    if frame.empty:
        return no_trials(source, Provenance("cutlass", notes=[EMPTY]))
    time_us = Cells(np.asarray(frame.pop("runtime"))).numbers * US_PER_MS
    table = {str(name): Cells(np.asarray(series)).column for name, series in frame.items()}
    provider, kind, names, disposition, status = (table.pop(name) for name in REQUIRED[:-1])
    operator = _operator(kind, table.pop("conv_kind", None))
    shape = _take_shape(table)
    tensors = [table.pop(name) for name in TENSORS if name in table]
    dtype, layout = _types(tensors)
    provider = commonest_spelling(provider)
    library = ~provider.where(lambda name: keyword(name) == "cutlass")
    failure = _failure(disposition, status)
    reference = library & failure.where(lambda reason: reason is None) & (time_us > 0)
    return build(
        source,
        options,
        Provenance("cutlass", unit="ms", complete=True, notes=[COMPLETE]),
        time_us=time_us,
        params=_params(table | layout, names, provider, library),
        shape=shape,
        operator=operator,
        dtype=dtype,
        failure=failure,
        baseline_us=np.where(reference, time_us, np.nan) if reference.any() else None,
    )


def _frame(source: Source) -> pd.DataFrame:
    frame = delimited.read_frame(source, REQUIRED).rename(columns=str.casefold)
    return trial_rows(source, frame.loc[:, ~frame.columns.duplicated()], "provider")


def _operator(kind: Column, direction: Column | None) -> Column:
    if direction is None:
        return kind
    return combined([kind, direction], lambda kind, way: {"": kind if way in (None, "fprop") else f"{kind}_{way}"})[""]


def _take_shape(table: Columns) -> Columns:
    """In a convolution `n`, `k` and `c` are the batch, filters and channels; in a product `c` and `d` are tensors."""
    is_convolution = "h" in table
    sizes = CONV_SIZES if is_convolution else GEMM_SIZES
    shape = {name: table.pop(column) for column, name in sizes.items() if column in table}
    shape |= {name: table.pop(name) for name in list(table) if WINDOW.fullmatch(name)}
    for column, name in [("batch_count", "batch"), ("g", "groups"), ("groups", "groups")]:
        if column in table and (counts := table.pop(column)).levels != (1,):
            shape[name] = counts
    table.pop("d", None)
    problem = {name: table.pop(name) for name in list(table) if PROBLEM.fullmatch(name)}
    return shape | {name: column for name, column in problem.items() if len(column.levels) > 1}


def _types(tensors: list[Column]) -> tuple[Column | None, Columns]:
    """Cells such as `f16:row` give the data type, and the layout in BLAS's letters."""

    def describe(*cells: Value) -> Config:
        parts = [str(cell).partition(":") for cell in cells if cell]
        letters = [{"row": "t", "column": "n"}.get(layout, layout) for _, _, layout in parts[:2]]
        return {
            "dtype": dtype_of(*(name for name, _, _ in parts if name != "void")),
            "layout": "".join(letters) if set(letters) <= {"t", "n"} else letters[0],
        }

    found = combined(tensors, describe) if tensors else {}
    return found.pop("dtype", None), found


def _failure(disposition: Column, status: Column) -> Column:
    def reason(disposition: Value, status: Value) -> Config:
        error = None if keyword(status) == "success" else status
        return {"": None if keyword(disposition) in VALID and not error else error or disposition or "failed"}

    return combined([disposition, status], reason)[""]


def _params(table: Columns, names: Column, provider: Column, library: np.ndarray) -> Columns:
    params = {
        name: column
        for name, column in table.items()
        if TUNED.fullmatch(name) or (len(column.levels) > 1 and not UNUSED.fullmatch(name))
    }
    params |= combined(
        [names], lambda name: {"alignment": found[1]} if (found := re.search(r"_align(\d+)", str(name))) else {}
    )
    if all(name in params for name in CLUSTER):
        params |= combined([names, *(params[name] for name in CLUSTER)], _cluster)
    for restated in (RESTATED, NOTHING):
        if group_ids([*params.values(), names], len(library)).max() > group_ids(params.values(), len(library)).max():
            params["variant"] = _variants(names, restated)
    if not library.any():
        return params
    own = {
        name: Column(np.where(library, ABSENT, column.codes), column.levels).compacted()
        for name, column in params.items()
    }
    return {"provider": provider} | own


def _cluster(name: Value, *listed: Value) -> Config:
    """The columns can echo the profiler's own arguments. A cluster that was compiled in stands in the name."""
    found = re.search(r"_\d+x\d+x\d+_([1-9]\d?)x(\d\d?)x(\d\d?)_", str(name))
    return dict(zip(CLUSTER, map(int, found.groups()) if found else listed, strict=True))


def _variants(names: Column, restated: re.Pattern[str]) -> Column:
    """What the name alone tells of a kernel, such as its schedule and epilogue."""
    words = {name: [word for word in str(name).split("_") if not restated.fullmatch(word)] for name in names.levels}
    shared = Counter(word for parts in words.values() for word in set(parts))
    return names.mapped(lambda name: "_".join(word for word in words[name] if shared[word] < len(words)) or "default")

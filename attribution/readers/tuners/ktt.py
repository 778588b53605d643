"""Results of the Kernel Tuning Toolkit, with the hardware counters that it collects for each trial."""

import re
from typing import Any

import msgspec
import numpy as np

from attribution.readers.options import ReadOptions
from attribution.readers.parsing import delimited
from attribution.readers.parsing.cells import table_of
from attribution.readers.source import Source
from attribution.readers.tuners.build import build
from attribution.readers.tuners.documents import document, entries, trial_rows
from attribution.readers.tuners.fields import columns_of
from attribution.readers.tuners.measures import by_name, split_measures, time_unit
from attribution.readers.tuners.sweeps import marked_if_swept
from attribution.records.messages import Message
from attribution.records.trials import Provenance, Trials
from attribution.records.units import US_PER_S
from hwmodel.counter_names import is_counter

DURATION = re.compile(r"(?:computation|kernel|total) duration [(（](\w+)[)）]", re.IGNORECASE)
LEADING = ["Kernel name", "Global size", "Local size"]
# KTT uses OpenCL's words: local memory is CUDA's shared memory.
COMPILED = {"RegistersCount": "registers", "LocalMemorySize": "shared_bytes", "PrivateMemorySize": "private_bytes"}
COMPILED_COLUMNS = {
    "Registers count": "registers",
    "Local memory size": "shared_bytes",
    "Private memory size": "private_bytes",
}
WRONG = "ValidationFailed"
LIMITS = ["Maximum work-group size", "Constant memory size"]
# The counters of CUPTI's older interface.
OLD_COUNTER = re.compile(r"\w+_(utilization|transactions|efficiency|throughput|occupancy)|(inst|flop|stall)_\w+")


class Named(msgspec.Struct, rename="pascal", gc=False):
    name: str
    value: Any


class Profiling(msgspec.Struct, rename="pascal"):
    counters: list[Named] = []


class KttLaunch(msgspec.Struct, rename="pascal"):
    duration: float = 0
    compilation_data: dict[str, Any] = {}
    profiling_data: Profiling | None = None


class KttResult(msgspec.Struct, rename="pascal"):
    configuration: list[Named]
    status: str
    total_duration: float
    kernel_name: str | None = None
    computation_results: list[KttLaunch] = []
    total_overhead: float = np.nan

    def measures(self) -> dict[str, Any]:
        """Those of the longest launch, where a trial has several."""
        launch = max(self.computation_results, key=lambda launch: launch.duration, default=KttLaunch())
        counters = launch.profiling_data.counters if launch.profiling_data else []
        compiled = {name: launch.compilation_data.get(key) for key, name in COMPILED.items()}
        return {counter.name: counter.value for counter in counters} | compiled


class Output(msgspec.Struct, rename="pascal"):
    results: list[Any]
    metadata: dict[str, str | float | None] = {}


def read_json(source: Source, options: ReadOptions) -> Trials:
    output, notes = document(source, Output)
    results = entries(source, output.results, KttResult, notes)
    metadata = {name: str(value) for name, value in output.metadata.items() if value}
    unit, to_us = time_unit(source, options, metadata.get("TimeUnit"))
    toolchain = {name: metadata[key] for key, name in [("KttVersion", "KTT"), ("ComputeApi", "API")] if key in metadata}
    params = columns_of([{pair.name: pair.value for pair in result.configuration} for result in results])
    durations = np.array([result.total_duration for result in results])
    return build(
        source,
        options,
        marked_if_swept(Provenance("ktt", unit=unit, toolchain=toolchain, notes=notes), params),
        time_us=durations * to_us,
        params=params,
        failure=[None if result.status == "Ok" else _in_words(result.status) for result in results],
        is_wrong=[result.status == WRONG for result in results],
        sequence=np.arange(len(results)),
        operator=[result.kernel_name for result in results],
        device=metadata.get("Device"),
        cost_s=(durations + [result.total_overhead for result in results]) * to_us / US_PER_S,
        **split_measures(by_name([result.measures() for result in results])),
    )


def read_table(source: Source, options: ReadOptions) -> Trials:
    frame = delimited.read_frame(source, LEADING, [*COMPILED_COLUMNS, *LIMITS, "Status"])
    table = table_of(trial_rows(source, frame, "Global size"), source.name)
    durations = [match for name in table if (match := DURATION.fullmatch(name))]
    if not durations:
        raise source.error(Message("tuner.ktt_no_duration"))
    unit, to_us = time_unit(source, options, durations[0][1])
    named = {*LEADING, *LIMITS, "Status", *(match[0] for match in durations)}
    rest = {name: cells for name, cells in table.items() if name not in named and cells.filled.any()}
    counters = _counters(list(rest))
    measured = {COMPILED_COLUMNS.get(name, name.casefold()): rest[name].numbers for name in counters}
    params = {name: rest[name].column for name in rest if name not in counters}
    status = table["Status"].column if "Status" in table else None
    return build(
        source,
        options,
        marked_if_swept(Provenance("ktt-csv", unit=unit, time_column=durations[0][0]), params),
        time_us=table[durations[0][0]].numbers * to_us,
        params=params,
        failure=status and status.mapped(lambda word: None if str(word).casefold() == "ok" else word),
        is_wrong=status and status.where(lambda word: word == WRONG),
        operator=table["Kernel name"].column,
        **split_measures(measured),
    )


def _counters(names: list[str]) -> list[str]:
    """Nothing marks where the parameters end. After a counter, an unknown lower-case name is one too."""
    first = next((place for place, name in enumerate(names) if _is_measured(name)), len(names))
    return [name for name in names[first:] if _is_measured(name) or name.islower()]


def _is_measured(name: str) -> bool:
    return name in COMPILED_COLUMNS or is_counter(name.casefold()) or OLD_COUNTER.fullmatch(name) is not None


def _in_words(status: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", status).lower()

"""How fast each tuner's log is read, beside a bare decode of the same bytes.

A log is a fixture with its entries repeated, or any file given as an argument.
"""

import argparse
import io
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from attribution.readers import registry
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.readers.unpack import sources_from
from benchmarks.readers import MB, cpu_seconds
from tests.reader_fixtures import Fixture, fixture

TRAINING_LINES = b"".join(
    b"step %d/20000 train_loss: 2.%04d lr: 3.0e-04 step_avg: 91.20ms\n" % (n, n) for n in range(100)
)
TABLES = [
    "cutlass/sweep.gemm.csv",
    "helion/softmax.csv",
    "ktt-csv/results.csv",
    "tensile/benchmark.csv",
    "optuna-csv/study.csv",
]
LINES = ["tvm-autotvm/conv2d.log", "tvm-ansor/matmul.json", "tvm-metaschedule/database_tuning_record.json"]
TEXTS = ["inductor/training.log", "triton-console/two_workers.log", "triton-console/ascend.log"]
DOCUMENTS = {
    "kernel-tuner/finished.json": "cache",
    "t4/results.json": "results",
    "ktt/results.json": "Results",
    "clblast/clblast_xgemm_1_32.json": "results",
    "triton-cache/gemm.autotune.json": "configs_timings",
}


def grown(size: int) -> Iterator[tuple[str, Fixture]]:
    for path in [*TABLES, *LINES, *TEXTS]:
        sample = fixture(path)
        header, body = sample.data.split(b"\n", 1) if path in TABLES else (b"", sample.data)
        yield path, sample._replace(data=(header and header + b"\n") + body * (size // len(body)))
        if path in TEXTS:
            body += TRAINING_LINES
            yield f"{path} among training lines", sample._replace(data=body * (size // len(body)))
    for path, key in DOCUMENTS.items():
        sample = fixture(path)
        document = json.loads(sample.data)
        entries, copies = document[key], size // len(json.dumps(document[key]))
        if isinstance(entries, dict):
            document[key] = {f"{name},{copy}": entry for copy in range(copies) for name, entry in entries.items()}
        else:
            document[key] = entries * copies
        yield path, sample._replace(data=json.dumps(document).encode())


def given(paths: list[Path]) -> Iterator[tuple[str, Fixture]]:
    for source in (source for path in paths for source in sources_from(path)):
        known = next(known for known in registry.FORMATS if known.recognises(Source(source.name, source.data)))
        yield source.name, Fixture(known.name, source.name, source.data, ReadOptions())


def bare_decode(sample: Fixture) -> tuple[str, Callable[[], Any]] | None:
    if sample.format in ("inductor", "triton-console"):
        return None
    if sample.name.endswith(".csv"):
        return "read_csv", lambda: pd.read_csv(io.BytesIO(sample.data))
    if sample.format.startswith("tvm") or sample.format == "optuna-journal":
        return "json.loads", lambda: [json.loads(line) for line in sample.data.splitlines()]
    whole = sample.data.rstrip()
    closed = whole[:-1] + b"}}" if whole.endswith(b",") else whole
    return "json.loads", lambda: json.loads(closed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--mb", type=float, default=5, help="the size to which fixtures are grown")
    args = parser.parse_args()
    for label, sample in given(args.files) if args.files else grown(int(args.mb * MB)):
        seconds, size, bare = cpu_seconds(sample.read), len(sample.data) / MB, bare_decode(sample)
        ratio = f"{seconds / cpu_seconds(bare[1]):5.1f}x {bare[0]}" if bare else ""
        print(f"{label:52} {size:6.1f} MB {seconds * 1000:7.0f} ms {size / seconds:6.0f} MB/s {ratio}", flush=True)


if __name__ == "__main__":
    main()

"""How fast home-made logs are read, beside a bare decode of the same bytes.

With no arguments it writes one sweep in every layout. Files given as arguments are timed instead.
"""

import argparse
import io
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from attribution.readers import registry
from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.readers.unpack import sources_from

MB = 1_000_000
ROUNDS = 5
PARAMS = ["block_m", "block_n", "block_k", "num_warps", "num_stages", "group_m"]
BARE: dict[str, Callable[[bytes], Any]] = {
    "homemade-csv": lambda data: pd.read_csv(io.BytesIO(data)),
    "homemade-json": json.loads,
    "homemade-jsonl": lambda data: [json.loads(line) for line in data.splitlines()],
}


def sweep(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: 2 ** rng.integers(1, 9, rows) for name in ["M", "N", "K", *PARAMS]})
    failed = rng.random(rows) < 0.1
    frame["status"] = np.where(failed, "OutOfResources", "ok")
    frame["time_ms"] = np.where(failed, np.nan, rng.lognormal(0, 1, rows).round(4))
    return frame


def written(frame: pd.DataFrame) -> Iterator[tuple[str, str]]:
    records = json.loads(frame.to_json(orient="records"))
    configs = [{name: record[name] for name in PARAMS} for record in records]
    nested = [
        {"M": row["M"], "config": config, "time_ms": row["time_ms"]}
        for row, config in zip(records, configs, strict=True)
    ]
    yield "table", frame.to_csv(index=False)
    yield "table, failures in the time column", frame.drop(columns="status").to_csv(index=False, na_rep="FAILED")
    yield "table, dict literals", frame.drop(columns=PARAMS).assign(config=list(map(str, configs))).to_csv(index=False)
    yield "JSON", json.dumps(records)
    yield "JSON, nested", json.dumps({"device": "A100", "results": nested})
    yield "JSON Lines", "\n".join(map(json.dumps, records))
    yield "text", "".join(map(text_line, records))
    yield (
        "text among other lines",
        "".join(text_line(row) + f"step {row['M']} loss 2.31 lr 0.0003 elapsed\n" * 9 for row in records[::5]),
    )
    cells = [f"| {line.replace(',', ' | ')} |" for line in frame.to_csv(index=False).splitlines()]
    yield "Markdown", "\n".join([cells[0], "|---" * len(frame.columns) + "|", *cells[1:]])


def text_line(row: dict[str, Any]) -> str:
    inputs = " ".join(f"{name}={row[name]}" for name in ["M", "N", "K", *PARAMS])
    return f"{inputs} -> {row['time_ms']} ms\n" if row["time_ms"] else f"{inputs} -> FAILED\n"


def cpu_seconds(work: Callable[[], Any]) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(ROUNDS))


def report(name: str, data: bytes) -> str:
    def read() -> Any:
        return registry.read(Source(name, data), ReadOptions())

    bare, ours = BARE.get(read().provenance.format), cpu_seconds(read)
    ratio = f"{ours / cpu_seconds(lambda: bare(data)):5.1f}x a bare decode" if bare else ""
    return f"{name:<40} {len(data) / MB:7.1f} MB {len(data) / MB / ours:6.0f} MB/s  {ratio}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    args, _ = parser.parse_known_args()
    given = [(source.name, source.data) for path in args.files for source in sources_from(path)]
    for name, data in given or ((name, text.encode()) for name, text in written(sweep(args.rows))):
        print(report(name, data))


if __name__ == "__main__":
    main()

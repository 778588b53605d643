"""`compare` on two large traces beside HolisticTraceAnalysis, one very large trace, and a gzip bomb.

python -m benchmarks.traces CONTROL.json.gz TEST.json.gz [--peer PYTHON_WITH_HTA] [--released CHECKOUT] [--gigabytes 1]
"""

import argparse
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.analysis import in_turns, measure
from benchmarks.limits import CASES, capped_inspect
from benchmarks.servers import RETROTUNE

RELEASED = "import sys; sys.path.insert(0, sys.argv.pop(1)); from dashboard.cli import main; main()"
PEER = "import logging, sys, hta.trace_diff as d; logging.disable(); diff = d.TraceDiff.compare_traces(*sys.argv[1:])"
OURS = """
import json, sys; from pathlib import Path
from attribution.readers.files import ReadOptions, read_records
for _, held in read_records(map(Path, sys.argv[1:]), ReadOptions()):
    rows = zip(held.names, held.time_us.tolist(), held.iteration_of.tolist())
    print(json.dumps([(name, time) for name, time, iteration in rows if iteration == 0]))
"""
NUMBERED = ("correlation", "External id")


def versions_of(released: str | None) -> dict[str, list[str]]:
    return {"now": RETROTUNE} | ({"0.1.0": [sys.executable, "-c", RELEASED, released]} if released else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", nargs=2, type=Path, help="gzipped PyTorch traces with step marks")
    parser.add_argument("--peer", help="a Python interpreter that has HolisticTraceAnalysis installed")
    parser.add_argument("--released", help="a checkout of 0.1.0")
    parser.add_argument("--gigabytes", type=float, default=1, help="of the large trace; 0 leaves it out")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    versions = versions_of(args.released)
    with tempfile.TemporaryDirectory() as scratch:
        # As once installed, every program has its bytecode.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=f"{scratch}/bytecode")
        _two_traces([trace.resolve() for trace in args.traces], versions, args.peer, args.rounds, Path(scratch))
        if args.gigabytes:
            _large_trace(args.traces[0], args.gigabytes, versions, Path(scratch, "large.json"))
        CASES["unpacked bytes"](bomb := Path(scratch, "bomb.gz"))
        for name, program in versions.items():
            print(f"A gzip bomb, {name}: {capped_inspect(bomb, program)}")


def _two_traces(
    traces: list[Path], versions: dict[str, list[str]], peer: str | None, rounds: int, scratch: Path
) -> None:
    commands = {name: [*program, "compare", "--json", *map(str, traces)] for name, program in versions.items()}
    if peer:
        folders = [scratch / "control", scratch / "test"]  # the peer takes a folder per trace
        for trace, folder in zip(traces, folders, strict=True):
            folder.mkdir()
            shutil.copy(trace, folder)
        commands["TraceDiff"] = [peer, "-c", PEER, *map(str, folders)]
        print(_agreement(commands["TraceDiff"], traces))
    costs = in_turns(commands, rounds)
    for name, cost in costs.items():
        print(f"Two traces, {name}: {cost.beside(costs['now'])}")


def _agreement(peer: list[str], traces: list[Path]) -> str:
    """TraceDiff compares the first iterations, kernel by kernel."""
    program, option, script, *folders = peer
    (theirs,) = _printed([program, option, f"{script}; print(diff.to_json())", *folders])
    agreed = []
    for side, launches in zip(
        ("Control", "Test"), _printed([sys.executable, "-c", OURS, *map(str, traces)]), strict=True
    ):
        for kernel in {name for name, _ in launches}:
            times = [time for name, time in launches if name == kernel]
            found = theirs[f"{side}_counts"].get(kernel), theirs[f"{side}_total_duration"].get(kernel)
            agreed.append(found == (len(times), sum(times)))
    return f"Launches and time equal TraceDiff's for {sum(agreed)} of {len(agreed)} kernels"


def _large_trace(trace: Path, gigabytes: float, versions: dict[str, list[str]], large: Path) -> None:
    _repeat_trace(trace, large, gigabytes * 1e9)
    for name, program in versions.items():
        cost = measure([*program, "compare", "--json", str(large)], 1)
        (facts,) = _printed([*program, "inspect", "--json", str(large)])
        answer = f"{facts['launches']:,} launches, {facts['total_us']:,.0f} us"
        print(f"One trace of {large.stat().st_size / 1e9:.2f} GB, {name}: {cost}; {answer}", flush=True)


def _printed(command: list[str]) -> list[Any]:
    text = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    return [json.loads(line) for line in text.splitlines() if line.startswith(("{", "["))]


def _repeat_trace(trace: Path, large: Path, size: float) -> None:
    """The same steps over and over, written without spaces: the most events that a gigabyte can hold."""
    document = json.loads(gzip.decompress(trace.read_bytes()))
    events = document.pop("traceEvents")
    starts = [event["ts"] for event in events if event["ph"] == "X"]
    period, copies = 2 * (max(starts) - min(starts)), 0
    with large.open("w", encoding="utf-8") as out:
        out.write(json.dumps(document)[:-1] + ',"traceEvents":[')
        while out.tell() < size:
            copy = [_shifted(event, copies, period) for event in events]
            out.write("," * (copies > 0) + json.dumps(copy, separators=(",", ":"))[1:-1])
            copies += 1
        out.write("]}")


def _shifted(event: dict[str, Any], copy: int, period: float) -> dict[str, Any]:
    moved = event | {"ts": event.get("ts", 0) + copy * period}
    if event["name"].startswith("ProfilerStep"):
        moved["name"] += f"{copy:04}"
    if "args" in event:
        moved["args"] = event["args"] | {
            key: event["args"][key] + copy * 10**7 for key in NUMBERED if key in event["args"]
        }
    return moved


if __name__ == "__main__":
    main()

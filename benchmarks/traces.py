"""`compare` on two large traces beside HolisticTraceAnalysis, and the memory that one very large trace takes.

python -m benchmarks.traces CONTROL.json.gz TEST.json.gz --peer PYTHON_WITH_HTA [--gigabytes 1]
"""

import argparse
import gzip
import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.analysis import measure

COMPARE = [sys.executable, "manage.py", "compare", "--json"]
PEER = "import sys; from hta.trace_diff import TraceDiff; print(len(TraceDiff.compare_traces(*sys.argv[1:])))"
NUMBERED = ("correlation", "External id")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", nargs=2, type=Path, help="gzipped PyTorch traces with step marks")
    parser.add_argument("--peer", help="a Python interpreter that has HolisticTraceAnalysis installed")
    parser.add_argument("--gigabytes", type=float, default=1, help="of the large trace; 0 leaves it out")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        _beside_peer(args.traces, args.peer, args.rounds, Path(scratch))
        if args.gigabytes:
            large = Path(scratch) / "large.json"
            _repeat_trace(args.traces[0], large, args.gigabytes * 1e9)
            print(f"One trace of {large.stat().st_size / 1e9:.2f} GB: {measure([*COMPARE, str(large)], 1)}")


def _beside_peer(traces: list[Path], peer: str | None, rounds: int, scratch: Path) -> None:
    ours = measure([*COMPARE, *(str(trace.resolve()) for trace in traces)], rounds)
    print(f"compare: {ours}")
    if peer is None:
        return
    folders = [scratch / "control", scratch / "test"]  # the peer takes a folder per trace
    for trace, folder in zip(traces, folders, strict=True):
        folder.mkdir()
        shutil.copy(trace, folder)
    theirs = measure([peer, "-c", PEER, *map(str, folders)], rounds)
    print(f"TraceDiff: {theirs}")
    print(f"compare is {theirs.wall_s / ours.wall_s:.1f}x as fast, and {theirs.cpu_s / ours.cpu_s:.1f}x by CPU time")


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

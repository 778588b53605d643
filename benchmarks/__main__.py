"""Every speed measurement in one run: each interface, the readers, and the peers."""

import argparse
import os
import subprocess
import sys

from dashboard.examples import DATA


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--sgemm", metavar="FILE", help="the UCI SGEMM table; a generated sweep stands in without it")
    parser.add_argument("--traces", nargs=2, metavar="FILE", help="two gzipped PyTorch traces; default: ResNet-50's")
    parser.add_argument("--hta", metavar="PYTHON", help="an interpreter that has HolisticTraceAnalysis")
    parser.add_argument("--released", metavar="CHECKOUT", help="a checkout of 0.1.0, to measure beside")
    args = parser.parse_args()
    traces = args.traces or sorted(map(str, DATA.glob("recorded/resnet50-[12]-*")))
    released = ["--released", args.released] if args.released else []
    parts = {
        "analysis": [args.sgemm] if args.sgemm else [],
        "commands": [],
        "traces": [*traces, *(["--peer", args.hta] if args.hta else []), *released],
        "awkward": ["--large", *released],
        "readers": [],
        "tuner_logs": [],
        "interfaces": ["--large"],
        "features": [],
        "languages": released,
        "jobs": released,
    }
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # as once installed, every program has its bytecode
    for name, arguments in parts.items():
        print(f"\n== {name}", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)


if __name__ == "__main__":
    main()

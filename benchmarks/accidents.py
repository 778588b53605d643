"""What each accident does to the verdict: gains claimed on a kernel that has none, and gains kept on one of 2.77x.

A gain is kept if it is called faster, the best is truly within 10% of the fastest, and the speedup is within 10% of
that best's true one (three times the noise, if that is more), besides what the report says drift may have given.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

import retrotune
from attribution.retrospective.report import WorkloadDetail
from benchmarks.faults import INERT, SPEEDUPS, Kernel, Log, changed, cold_first, drifting, fastest, gain_of, retimed

LOGS = 100
Accident = Callable[[Kernel, Log, np.random.Generator], Log]


def _one_retimed(kernel: Kernel, log: Log, rng: np.random.Generator) -> Log:
    row = [log[0], fastest(log), log[rng.integers(len(log))]][rng.integers(3)]
    return retimed(kernel, log, [row], rng.uniform(0.7, 2), rng)


def _idle(kernel: Kernel, log: Log, rng: np.random.Generator) -> Log:
    idle = rng.integers(1, len(log))
    return changed(log, lambda number: 2 / log[idle]["time_us"] if number == idle else 1)


def _clocked(kernel: Kernel, log: Log, rng: np.random.Generator) -> Log:
    factor = rng.uniform(0.7, 0.9)
    return [
        row | {"sm_clock_mhz": round(1400 / factor ** (at / len(log)))} for at, row in enumerate(drifting(log, factor))
    ]


ACCIDENTS: dict[str, Accident] = {
    "None": lambda kernel, log, rng: log,
    "One row timed again, 0.7x to 2x": _one_retimed,
    "Both ends rerun, 5% to 45% slower": lambda kernel, log, rng: retimed(
        kernel, log, [log[0], fastest(log)], rng.uniform(1.05, 1.45), rng
    ),
    "All rerun, 5% to 45% slower": lambda kernel, log, rng: retimed(kernel, log, log, rng.uniform(1.05, 1.45), rng),
    "Cold first row, 1.3x to 400x": lambda kernel, log, rng: cold_first(log, math.exp(rng.uniform(0.26, 6))),
    "One trial does no work": _idle,
    "10% to 30% drift": lambda kernel, log, rng: drifting(log, rng.uniform(0.7, 0.9)),
    "The same, with its clock logged": _clocked,
}
KERNELS = {
    "1%, 5 repeats": Kernel(),
    "1%, shuffled, no repeats": Kernel(repeats=1, trials=240),
    "10%, no repeats": Kernel(0.1, 1),
}


def outcomes(kernel: Kernel, accident: Accident, logs: int = LOGS) -> list[WorkloadDetail]:
    rng = np.random.default_rng(1)
    rows = [row | {"M": number + 1} for number in range(logs) for row in accident(kernel, kernel.log(rng), rng)]
    return retrotune.analyze(pd.DataFrame(rows), shape="M", params=[*SPEEDUPS, *INERT]).workloads


def is_kept(detail: WorkloadDetail, kernel: Kernel) -> bool:
    if detail.verdict != "faster" or not detail.best:
        return False
    true, leeway = gain_of(detail.best.params), max(0.1, 3 * kernel.noise) + (detail.noise.drift if detail.noise else 0)
    return max(math.log(kernel.speedup / true), abs((detail.log_gain or 0) - math.log(true))) < leeway


def main() -> None:
    print(f"{'False claims / gains kept':<36}" + "".join(f"{name:>26}" for name in KERNELS))
    for name, accident in ACCIDENTS.items():
        cells = []
        for kernel in KERNELS.values():
            claimed = np.mean([bool(one.contributions) for one in outcomes(replace(kernel, flat=True), accident)])
            kept = np.mean([is_kept(one, kernel) for one in outcomes(kernel, accident)])
            cells.append(f"{claimed:.0%} / {kept:.0%}")
        print(f"{name:<36}" + "".join(f"{cell:>26}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()

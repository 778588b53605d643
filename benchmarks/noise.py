"""How often the verdict calls luck a gain, and how often it finds a real one.

Each simulated workload has identical configurations but for noise, and a baseline among them. For a real gain, one
other configuration is made 15% faster. "Recorded" noise is drawn from the two runs of one H100 sweep.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from attribution.records.column import Column
from attribution.records.trials import Floats, Provenance, Trials
from attribution.timing.noise import judge
from attribution.timing.review import review
from benchmarks import accidents, gate
from dashboard.examples import DATA

RECORDED = DATA / "recorded"
WORKLOADS, GAIN = 1000, 1.15

Noise = Callable[[np.random.Generator, int], Floats]  # trials x repeats, as factors on the true time


@dataclass(frozen=True)
class Case:
    name: str
    noise: Noise
    configs: int = 100
    statistic: Callable[..., Floats] = np.median


def normal(spread: float, repeats: int = 5, drift: float = 0.0) -> Noise:
    """`drift` is shared by a trial's repeats, so that they understate the noise."""
    return lambda rng, trials: np.exp(rng.normal(0, spread, (trials, repeats)) + rng.normal(0, drift, (trials, 1)))


def interrupted(rng: np.random.Generator, trials: int) -> Floats:
    """One repeat in twenty takes up to twice as long."""
    return normal(0.01)(rng, trials) * np.where(rng.random((trials, 5)) < 0.05, rng.uniform(1, 2, (trials, 5)), 1)


def recorded(operator: str) -> Noise:
    """Each configuration's repeats in one run, over its mean time in the two."""
    first, second = (pd.read_csv(RECORDED / f"{operator}{suffix}.csv") for suffix in ("", "-rerun"))
    both = first.merge(second, on=list(first.columns[: first.columns.get_loc("status")])).dropna(subset="time_us_x")
    true = np.sqrt(both.time_us_x * both.time_us_y).to_numpy()[:, None]
    factors = np.concatenate([both.filter(regex=rf"time_us_\d_{run}").to_numpy() / true for run in "xy"])
    # Each run is half as far from their mean as from the other, and so 1/sqrt(2) as far as from the truth.
    factors *= np.median(factors, axis=1, keepdims=True) ** (np.sqrt(2) - 1)
    return lambda rng, trials: factors[rng.integers(len(factors), size=trials)]


def share_called_faster(case: Case, gain: float, workloads: int = WORKLOADS, seed: int = 1) -> float:
    rows = np.arange(workloads * case.configs)
    repeats = 100 * case.noise(np.random.default_rng(seed), len(rows))
    repeats[rows % case.configs == 1] /= gain
    verdicts = []
    for one in review(_trials(repeats, case)).workloads:
        best = one.best or 0
        times, errors = (one.time_us[0], one.time_us[best]), (one.se[0], one.se[best])
        verdicts.append(judge(times, errors, len(one), None)[0])
    return verdicts.count("faster") / workloads


def _trials(repeats: Floats, case: Case) -> Trials:
    shapes, configs = np.divmod(np.arange(len(repeats)), case.configs)
    shape, params = ({"n": Column.from_codes(codes, range(codes.max() + 1))} for codes in (shapes, configs))
    none, time_us = Column.constant(None, len(repeats)), case.statistic(repeats, axis=1)
    return Trials(Provenance("simulated"), none, none, none, shape, params, time_us, none, none, repeats)


def main() -> None:
    cases = [
        Case("recorded conv2d", recorded("conv2d")),
        Case("recorded matmul", recorded("matmul")),
        Case("recorded matmul, 2,304 configurations", recorded("matmul"), 2304),
        Case("1% noise", normal(0.01)),
        Case("3% noise", normal(0.03)),
        Case("3% noise, mean of 3 repeats", normal(0.03, 3), statistic=np.mean),
        Case("3% noise, 4 configurations", normal(0.03), 4),
        Case("0.1% noise, 1% drift", normal(0.001, drift=0.01)),
        Case("1% noise, interrupted", interrupted),
        Case("5% noise", normal(0.05)),
        Case("10% noise", normal(0.1)),
    ]
    print(f"{'Noise':<40}{'False claims':>14}{'15% gains found':>17}")
    for case in cases:
        print(f"{case.name:<40}{share_called_faster(case, 1):>14.1%}{share_called_faster(case, GAIN):>17.1%}")
    print()
    accidents.main()
    print()
    gate.main()


if __name__ == "__main__":
    main()

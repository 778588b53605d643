"""A report's trials on disk, with what the review of their timings made of each."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from attribution.records.column import ABSENT
from attribution.records.store import is_saved, load_columns, load_trials, save_columns, save_trials
from attribution.records.trials import Trials
from attribution.records.values import Config
from attribution.records.workloads import Flags
from attribution.timing.marks import Marks, believed
from attribution.timing.review import Timing, review

TRIALS, MARKS = "trials", "marks"
WORKLOADS, BESTS, BASELINES = "workload_of_trial.npy", "best_us.npy", "is_baseline.npy"


def save_timed_trials(timing: Timing, baselines: Sequence[Config | None], folder: Path) -> None:
    """`baselines` has one entry for each workload."""
    save_trials(timing.trials, folder / TRIALS)
    save_columns(vars(timing.marks), folder / MARKS)
    best_us = np.fmin.reduceat(timing.workloads.time_us, timing.workloads.bounds[:-1])
    np.save(folder / WORKLOADS, timing.logged.workload_of_trial.astype(np.int32), allow_pickle=False)
    np.save(folder / BESTS, best_us, allow_pickle=False)
    np.save(folder / BASELINES, _baseline_rows(timing, baselines), allow_pickle=False)


def _baseline_rows(timing: Timing, baselines: Sequence[Config | None]) -> Flags:
    workload = timing.logged.workload_of_trial
    rows = np.array(list(map(bool, baselines)))[workload]
    for name, column in timing.trials.params.items():
        codes = [column.code_of(own[name]) if own and name in own else ABSENT for own in baselines]
        rows &= column.codes == np.array(codes, dtype=float)[workload]
    return rows


def load_marks(folder: Path) -> Marks | None:
    """A report of 0.1.0 has none."""
    return Marks(**load_columns(folder / MARKS)) if is_saved(folder / MARKS) else None


def load_index(folder: Path, name: str) -> np.ndarray:
    return np.asarray(np.load(folder / name, mmap_mode="r", allow_pickle=False))


def believed_trials(folder: Path) -> Trials:
    """For what is worked out afresh from a report. One of 0.1.0 is reviewed now, and keeps its workloads."""
    trials, marks = load_trials(folder / TRIALS), load_marks(folder)
    return believed(trials, marks or review(trials).marks, load_index(folder, WORKLOADS))[0]

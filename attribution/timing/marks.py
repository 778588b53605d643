"""What a review made of each row of a run, to be stored beside its trials."""

from dataclasses import dataclass, replace

import numpy as np

from attribution.records.column import Column
from attribution.records.messages import say
from attribution.records.trials import Floats, Trials
from attribution.records.workloads import Flags, Indices
from attribution.timing.notes import CODES, IDLE, WRONG


@dataclass(frozen=True)
class Marks:
    believed_us: Floats  # on one scale and without drift; NaN where the row failed or is set aside
    kind: Column  # why it is set aside, or None
    setup: Column  # its set-up's name, or None where the run has only one

    @classmethod
    def at_face_value(cls, trials: Trials) -> "Marks":
        nothing = Column.constant(None, len(trials))
        return cls(trials.time_us, nothing, nothing)

    @property
    def code(self) -> Column:
        """As a suspect has it. A cold repeat is none, as its configuration keeps its time."""
        return self.kind.mapped(lambda kind: kind and CODES.get(kind, kind))

    @property
    def is_aside(self) -> Flags:
        return self.kind.where(bool)


def believed(trials: Trials, marks: Marks, workload_of_trial: Indices) -> tuple[Trials, Indices]:
    """The trials that every analysis reads, and the rows that they were.

    A configuration that is wrong or did no work has failed. Any other row that is set aside was never run, unless its
    workload would be left with none.
    """
    is_barred = marks.kind.where(lambda kind: kind in WRONG + IDLE)
    is_kept = ~marks.is_aside | is_barred
    is_kept |= (np.bincount(workload_of_trial, is_kept) == 0)[workload_of_trial]
    failure, codes = trials.failure, marks.code
    for code in filter(None, codes.levels):
        failure = failure.overlaid(is_kept & (codes.codes == codes.code_of(code)), say(f"suspect.label_{code}"))
    repeats_us = (
        None if trials.repeats_us is None else trials.repeats_us * (marks.believed_us / trials.time_us)[:, None]
    )
    is_wrong = is_barred if trials.is_wrong is None else is_barred | trials.is_wrong
    trials = replace(trials, time_us=marks.believed_us, repeats_us=repeats_us, failure=failure, is_wrong=is_wrong)
    rows = np.flatnonzero(is_kept)
    return trials if is_kept.all() else trials.take(rows), rows

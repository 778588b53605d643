"""Set-ups that disagree on more than scale become separate workloads, told apart by one more column of the shape."""

from dataclasses import dataclass, replace

import numpy as np

from attribution.readers.merging.file_names import facts_of
from attribution.records.column import Column
from attribution.records.findings import Finding
from attribution.records.messages import Message
from attribution.records.trials import Trials
from attribution.records.workloads import Indices, Workloads
from attribution.timing.linking import Links
from attribution.timing.setups import SetUps

CASE = "case"


@dataclass(frozen=True)
class Parting:
    trials: Trials
    column: str
    finding: Finding
    setups: Column  # of each row, whether or not its workload was parted

    @property
    def two_setups(self) -> list[str]:
        """Their names, where there are just two to compare."""
        return list(map(str, self.setups.levels)) if len(self.setups.levels) == 2 else []


def parted(workloads: Workloads, setups: SetUps, links: Links, earlier: Parting | None) -> Parting:
    """Those that depart from a workload's reference leave together. A second round parts them further."""
    trials, names = workloads.trials, setups.names()
    leavers = np.flatnonzero(links.departs)
    leavers = leavers[np.argsort(links.configs[leavers], kind="stable")]
    stays, leaves = np.full((2, len(workloads)), -1)
    stays[links.workload], leaves[links.workload[leavers]] = links.reference, leavers
    leader = np.where(
        _has_left(workloads, setups, links), *(side[workloads.workload_of_trial] for side in (leaves, stays))
    )
    rows = np.where(leader < 0, np.arange(len(trials)), links.first_row[leader])
    column = earlier.column if earlier else _free_name(trials, setups, links)
    labels = _shortened(names.take(rows).compacted(), trials, column)
    finding = earlier.finding if earlier else _finding(links, int(leavers[-1]), names, column)
    return Parting(replace(trials, shape=trials.shape | {column: labels}), column, finding, names)


def _has_left(workloads: Workloads, setups: SetUps, links: Links) -> np.ndarray:
    """Of each row. One that failed goes with the others of its set-up, and later passes go with the first."""
    keys = [workloads.workload_of_trial * (setups.ids.max() + 1) + setups.ids - late for late in (0, setups.later_pass)]
    gone = keys[0][links.first_row[links.departs]]
    return np.isin(keys[0], gone) | np.isin(keys[1], gone)


def _free_name(trials: Trials, setups: SetUps, links: Links) -> str:
    is_one_column = len(setups.described) == 1 and len(trials.source.levels) == 1
    name = next(iter(setups.described)) if is_one_column and links.is_described[links.departs].all() else CASE
    while name in trials.shape or name in trials.params:
        name += "_"
    return name


def _shortened(labels: Column, trials: Trials, column: str) -> Column:
    """small.csv and large.csv are the cases small and large."""
    if not set(labels.levels) <= set(trials.source.levels):
        return labels.mapped(lambda label: label.removeprefix(f"{column}="))
    short = [said.label for said in facts_of(list(map(str, labels.levels)))]
    is_telling = len(set(short)) == len(short) and all(any(map(str.isalpha, label)) for label in short)
    return Column.from_codes(labels.codes, short) if is_telling else labels


def _finding(links: Links, batch: int, names: Column, column: str) -> Finding:
    rows: Indices = links.first_row[[links.reference[batch], batch]]
    first, second = (names.value(row) for row in rows)
    values = {"first": first, "second": second, "column": column}
    if move := links.moves.get(batch):
        text = Message("setup.apart_moved", param=move.param, value=move.value, change=move.log_change, **values)
    elif links.is_far[batch]:
        text = Message("setup.apart_far", gap=abs(float(links.offset[batch])), **values)
    else:
        text = Message("setup.apart_scattered", **values)
    return Finding("setups_differ", "warning", text, Message("setup.use_the_current"))

"""A run that holds two set-ups, such as the logs from before and after an upgrade, as two runs."""

from dataclasses import replace

import numpy as np

from attribution.comparison.pairing import NamedRun
from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.records.toolchain import SEVERAL, toolchain_of
from attribution.retrospective.tuning import TuningRun


def halves(run: TuningRun, new_setup: str) -> list[NamedRun]:
    """The old and then the new."""
    parting = run.timing.parting
    if not parting or new_setup not in parting.two_setups:
        raise InputError(Message("compare.no_such_setup", setup=new_setup))
    names = sorted(parting.two_setups, key=lambda name: name == new_setup)
    return [NamedRun(name, _part(run, parting.setups.codes == parting.setups.code_of(name))) for name in names]


def _part(run: TuningRun, rows: np.ndarray) -> TuningRun:
    trials = run.merged.take(rows, compacted=True)
    shared = {tool: version for tool, version in trials.provenance.toolchain.items() if SEVERAL not in version}
    own = toolchain_of([(str(file), trials.with_provenance(toolchain={})) for file in trials.source.levels], shared)
    return replace(run, merged=trials.with_provenance(toolchain=own))

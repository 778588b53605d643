"""Parameters that two runs call differently, as block_m and BLOCK_SIZE_M."""

from dataclasses import replace
from typing import Any

import msgspec

from attribution.records.names import plain_name
from attribution.records.trials import Trials
from attribution.retrospective.tuning import TuningRun
from hwmodel.tiles import ROLES, usual_role


def new_names(old: Trials, new: Trials) -> dict[str, str]:
    """By old name. Each is its run's only parameter with that role, and the two have a value in common."""
    names: dict[str, str] = {}
    for role in ROLES:
        was, now = ([name for name in run.params if usual_role(name) == role] for run in (old, new))
        if len(was) == len(now) == 1 and plain_name(was[0]) != plain_name(now[0]):
            names |= {was[0]: now[0]} if set(old.params[was[0]].levels) & set(new.params[now[0]].levels) else {}
    return names


def renamed(run: TuningRun, names: dict[str, str]) -> TuningRun:
    """With its baselines, which may be given in either run's names."""
    by_plain = {plain_name(was): now for was, now in names.items()}

    def respelled(held: dict[str, Any]) -> dict[str, Any]:
        return {by_plain.get(plain_name(name), name): one for name, one in held.items()}

    return replace(
        run,
        merged=replace(run.merged, params=respelled(run.merged.params)),
        stated=msgspec.structs.replace(run.stated, baseline=run.stated.baseline and respelled(run.stated.baseline)),
        saved_baselines={operator: respelled(config) for operator, config in run.saved_baselines.items()},
    )

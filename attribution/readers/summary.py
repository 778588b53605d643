"""What `inspect` says of a record: plain counts and sums over the file."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from attribution.records.column import group_ids
from attribution.records.messages import Message
from attribution.records.profile import Profile
from attribution.records.trials import Provenance, Trials


def summarise(record: Any) -> dict[str, Any]:
    if isinstance(record, Trials):
        return _of_trials(record)
    if isinstance(record, Profile):
        return _of_profile(record)
    # Small records say what they hold through a `summary()` method of their own.
    details = record.summary() if hasattr(record, "summary") else {}
    return {"format": record.format, "kind": type(record).__name__.lower(), **details}


def _of_trials(trials: Trials) -> dict[str, Any]:
    provenance, ran = trials.provenance, trials.ran
    timed = ran.any() and not provenance.relative_time
    return {
        "format": provenance.format,
        "kind": "trials",
        "trials": len(trials),
        "failed": int((~ran).sum()),
        "stopped_early": 0 if trials.stopped_early is None else int(trials.stopped_early.sum()),
        "workloads": _workloads(trials),
        "best_us": float(np.nanmin(trials.time_us)) if timed else None,
        "best_rate": _best_rate(trials),
        "params": list(trials.params),
        "shape": list(trials.shape),
        "time_column": provenance.time_column,
        "unit": provenance.unit,
        "operators": _named(trials.operator.levels),
        "dtypes": _named(trials.dtype.levels),
        "devices": _named(trials.device.levels),
        "columns": columns_of(provenance),
        "notes": provenance.notes,
    }


def columns_of(provenance: Provenance) -> list[dict[str, Any]]:
    return [
        {"name": one.name, "role": one.role, "certain": not one.doubt, "examples": one.examples, "doubt": one.doubt}
        for one in provenance.columns
    ]


def measure_name(time_column: str | None, roles: Mapping[str, str]) -> Message:
    """What a log is timed by. Without a column of times, that is the mean of its repeats."""
    repeats = [name for name, role in roles.items() if role == "repeat"]
    if time_column and repeats and "time" not in roles.values():
        return Message("inspect.mean", names=repeats)
    return Message.literal(time_column or "")


def _best_rate(trials: Trials) -> float | None:
    """In the log's own unit, where it gave a rate."""
    scale = trials.provenance.rate_scale
    return scale / float(np.nanmin(trials.time_us)) if scale and trials.ran.any() else None


def _workloads(trials: Trials) -> int:
    """Problems, whatever they ran on. A report keeps devices apart."""
    return int(group_ids([trials.operator, trials.dtype, *trials.shape.values()], len(trials)).max(initial=-1)) + 1


def _named(levels: tuple[Any, ...]) -> list[str]:
    return [str(level) for level in levels if level is not None]


def _of_profile(profile: Profile) -> dict[str, Any]:
    return {
        "format": profile.format,
        "kind": "profile",
        "launches": profile.launches,
        "total_us": profile.total_us,
        "kernels": len(set(profile.names)),
        "iterations": profile.iterations,
        "devices": _named((profile.device,)),
        "counters": [*profile.counters, *profile.labels],
        "notes": profile.notes,
    }

"""Models on disk, as JSON and arrays, so that each is fitted only once."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from uuid import uuid4

import numpy as np

from attribution.models.encoding import encoder_of
from attribution.models.pool import UNSEEN, Pool
from attribution.models.saving import from_json, to_json
from attribution.models.surrogate.fit import Fit, fit_pool
from attribution.models.surrogate.model import Model, Surrogate
from attribution.records.store import load_trials, save_trials
from hwmodel.known import KnownHardware

MODEL_OF_WORKLOAD, FIT, BOUNDS = "model_of_workload.npy", "fit.json", "bounds.npy"
MOST_MODELS = 40  # the largest families of a run


def save_models(surrogate: Surrogate, folder: Path) -> None:
    """One for each family in which some workload ran two configurations. Nothing is fitted for this."""
    workloads = surrogate.workloads
    ran = np.add.reduceat(np.isfinite(workloads.time_us), workloads.bounds[:-1], dtype=np.intp)
    if ran.max() < 2 or workloads.trials.provenance.winners_only:
        return
    saved = np.unique(surrogate.family_of[ran > 1])[:MOST_MODELS]
    for number in saved.tolist():
        pool, own = surrogate.families[number].pool, folder / str(number)
        save_trials(pool.trials, own)
        np.save(own / BOUNDS, pool.bounds, allow_pickle=False)
        if fit := surrogate.fits.get(number):
            _save_fit(fit, own)
    numbers = np.where(np.isin(surrogate.family_of, saved), surrogate.family_of, UNSEEN)
    np.save(folder / MODEL_OF_WORKLOAD, numbers, allow_pickle=False)


def load_model(folder: Path, workload: int, hardware: Callable[[], KnownHardware]) -> Model | None:
    """The model for a workload, by its place in the run. One that lacks this version's fit is fitted, once."""
    if (number := _number_of(folder, workload)) is None:
        return None
    own = folder / str(number)
    with suppress(_Unfitted):
        return _load(own)
    pool = _load_pool(own)
    _save_fit(fit_pool(pool, encoder_of(pool, hardware())), own)
    return _load(own)


def unfitted_model(folder: Path, workload: int) -> int | None:
    """Its number, where `load_model` would have to fit it."""
    if (number := _number_of(folder, workload)) is not None:
        try:
            _load(folder / str(number))
        except _Unfitted:
            return number
    return None


class _Unfitted(Exception):
    """Raised, not returned, so that it is not cached: another process may be fitting it."""


def _number_of(folder: Path, workload: int) -> int | None:
    if not (folder / MODEL_OF_WORKLOAD).is_file():
        return None
    number = int(np.load(folder / MODEL_OF_WORKLOAD, mmap_mode="r", allow_pickle=False)[workload])
    return None if number == UNSEEN else number


@lru_cache(maxsize=2)  # each may hold 64 MB of factors
def _load(folder: Path) -> Model:
    fit = from_json((folder / FIT).read_bytes(), Fit) if (folder / FIT).is_file() else None
    if fit is None:
        raise _Unfitted
    return Model(_load_pool(folder), fit)


def _load_pool(folder: Path) -> Pool:
    return Pool(load_trials(folder), np.load(folder / BOUNDS, allow_pickle=False))


def _save_fit(fit: Fit, folder: Path) -> None:
    draft = folder / f"{uuid4()}.draft"
    draft.write_bytes(to_json(fit))
    draft.replace(folder / FIT)

"""What the Python functions take. A DataFrame or a study becomes the file that it would be saved as."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from io import IOBase
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from attribution.readers.files import Given
from attribution.readers.source import FRAME, STUDY, Source
from attribution.records.messages import say

if TYPE_CHECKING:
    import pandas as pd
    from optuna import Study

FilePath: TypeAlias = str | os.PathLike[str]
Tabular: TypeAlias = "FilePath | pd.DataFrame | Iterable[Mapping[str, Any]]"
Logs: TypeAlias = "Tabular | Study | Iterable[Tabular | Study]"

UNNAMED_STUDY = "no-name-"  # how Optuna starts a name that it makes up


def all_given(source: Logs) -> list[Given]:
    if isinstance(source, Mapping):
        raise TypeError(say("command.dict_given"))
    items = _items_of(source)
    if not items:
        raise TypeError(say("command.nothing_given"))
    given = [one_given(items)] if all(isinstance(item, Mapping) for item in items) else list(map(one_given, items))
    for place, one in enumerate(given):
        if isinstance(one, Source) and one.name in (earlier.name for earlier in given[:place]):
            one.name += f" ({place + 1})"
    return given


def one_given(source: Any) -> Given:
    if isinstance(source, str | os.PathLike):
        return path_of(source)
    if _is_a(source, "optuna", "Study"):
        name = STUDY if source.study_name.startswith(UNNAMED_STUDY) else source.study_name
        return Source(name, "\n".join(json.dumps(line, default=_plain) for line in _journal(source)).encode())
    return Source(FRAME, _as_csv(source if _is_a(source, "pandas", "DataFrame") else _frame_of(source)).encode())


def path_of(path: FilePath) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises on a name such as "~draft.csv"


def _items_of(source: Any) -> list[Any]:
    """Text, a table or an open file can be iterated too, and is one thing."""
    is_one = isinstance(source, str | bytes | Mapping | IOBase) or hasattr(source, "shape")
    return [source] if is_one or not isinstance(source, Iterable) else list(source)


def _is_a(source: object, library: str, name: str) -> bool:
    """Without importing the library: whoever has such an object has done that."""
    return library in sys.modules and isinstance(source, getattr(sys.modules[library], name))


def _frame_of(source: Any) -> pd.DataFrame:
    import pandas as pd

    given = _items_of(source)
    rows = [row.to_dict() if isinstance(row, pd.Series) else row for row in given]
    if others := [type(row).__name__ for row in rows if not isinstance(row, Mapping)]:
        raise TypeError(say("command.other_given", kind=others[0]))
    return pd.DataFrame(rows, dtype=object)


def _as_csv(frame: pd.DataFrame) -> str:
    """A named index holds columns, as after groupby. A duration is written with its unit."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame.copy(deep=False)
    if frame.columns.nlevels > 1:
        frame.columns = ["_".join(filter(None, map(str, parts))) for parts in frame.columns]
    for name in frame.select_dtypes("timedelta") if "datetime_start" not in frame else ():
        frame[name] = frame[name].map(lambda time: f"{time.value / 1000} us", na_action="ignore")
    return frame.to_csv(index=False)


def _journal(study: Study) -> Iterator[dict[str, Any]]:
    """Optuna's journal, which unlike its DataFrame keeps each value's type and which way is better."""
    from optuna.distributions import distribution_to_json

    from attribution.readers.tuners.optuna_journal import CREATE_STUDY, CREATE_TRIAL, SET_STUDY_ATTRIBUTE

    described = cache(distribution_to_json)
    yield {"op_code": CREATE_STUDY, "worker_id": "", "study_name": study.study_name, "directions": study.directions}
    attributes = {"user_attr": study.user_attrs, "system_attr": {"study:metric_names": study.metric_names}}
    yield {"op_code": SET_STUDY_ATTRIBUTE, "study_id": 0, **attributes}
    for trial in study.get_trials(deepcopy=False):
        yield {
            "op_code": CREATE_TRIAL,
            "study_id": 0,
            "params": {name: trial.distributions[name].to_internal_repr(held) for name, held in trial.params.items()},
            "distributions": {name: described(held) for name, held in trial.distributions.items()},
            **{name: getattr(trial, name) for name in ("state", "values", "datetime_start", "datetime_complete")},
            "intermediate_values": trial.intermediate_values,
            "user_attrs": trial.user_attrs,
        }


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)

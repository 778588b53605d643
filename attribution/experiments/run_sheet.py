"""Configurations to run, as a CSV that is read back as a log once its times are filled in.

Its columns are the workload, MARKER (the row's number), the parameters, STATUS and the time. So a sheet says itself
which is which, where eight rows would be too few to tell.
"""

from collections.abc import Sequence

from attribution.records.csv_text import to_csv
from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.records.sheet_columns import BASELINE, MARKER, STATUS, TIME
from attribution.records.values import Config, Value, identity, parse_value


def run_sheet(runs: Sequence[tuple[Config, Config]], measure: str = TIME) -> str:
    """From (workload, configuration) pairs. A row with neither a status nor a time is skipped on reading."""
    shape, params = (list(dict.fromkeys(name for run in runs for name in run[side])) for side in (0, 1))
    rows = (
        [*sheet_cells(workload, shape), number, *sheet_cells(config, params), None, None]
        for number, (workload, config) in enumerate(runs, 1)
    )
    return to_csv([*shape, MARKER, *params, STATUS, measure], rows)


def plan_sheet(configs: Sequence[Config], shape: Config) -> str:
    """The first configuration is marked as the baseline."""
    require_distinct([*shape, *configs[0], MARKER, BASELINE, STATUS, TIME])
    return run_sheet([(shape, config | {BASELINE: config == configs[0]}) for config in configs])


def require_distinct(header: Sequence[str]) -> None:
    """A size and a parameter may differ in case alone, as K and k do."""
    own = {MARKER, BASELINE, STATUS, TIME}
    names = [name.casefold() if name.casefold() in own else name for name in header]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(Message("plan.column_twice", name=twice))


def relative_measure(unit: str, *, is_rate: bool) -> str:
    """The last column's name for a log that is not in units of time."""
    return f"{unit} ({'higher' if is_rate else 'lower'} is better)"


def sheet_cells(values: Config, names: list[str]) -> list[Value]:
    """An empty cell is a name that the row does not have. Text that would be read as something else is quoted."""
    cells = {name: identity(value) if _is_mistakable(value) else value for name, value in values.items()}
    return [cells.get(name) for name in names]


def _is_mistakable(value: Value) -> bool:
    return value in (None, "") or (isinstance(value, str) and parse_value(value) != value)

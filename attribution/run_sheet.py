"""Configurations to run, as a CSV that is read back as a log once its times are filled in."""

from collections.abc import Sequence

from attribution.csv_text import to_csv
from attribution.errors import InputError
from attribution.plan import Plan
from attribution.records.values import Config, Value, show_value

TIME, STATUS, BASELINE = "time_us", "status", "is_baseline"


def run_sheet(rows: Sequence[Config], time_column: str = TIME) -> str:
    """A row with neither a status nor a time has not been run, and is skipped on reading."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = ([*(_cell(row, name) for name in names), None, None] for row in rows)
    return to_csv([*names, STATUS, time_column], cells)


def plan_sheet(plan: Plan, shape: Config) -> str:
    names = [name.casefold() for name in (*shape, *plan.configs[0], TIME, STATUS, BASELINE)]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"The plan would have two columns named {twice}. Rename one.")
    return run_sheet([shape | config | {BASELINE: config == plan.configs[0]} for config in plan.configs])


def _cell(row: Config, name: str) -> Value:
    """An empty cell is a parameter that the row does not have, so a value of None is spelt out."""
    return show_value(None) if row.get(name, "") is None else row.get(name)

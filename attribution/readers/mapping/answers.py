"""Roles that need no proposal: a format's layout, the user's options, and answers that were saved."""

from attribution.readers.layout import Layout
from attribution.readers.mapping.names import split_name
from attribution.readers.options import ReadOptions
from attribution.readers.parsing.cells import Table
from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.records.names import find_name, plain_name, suggestion
from attribution.records.trials import Role
from attribution.records.typed import parse_names
from attribution.records.words import words_of
from attribution.text.strings import folded


def is_input(name: str, layout: Layout) -> bool:
    return name in layout.inputs or name.partition(".")[0] in layout.inputs


def layout_roles(table: Table, layout: Layout) -> dict[str, Role]:
    """A packed column's parts have its role."""
    found = {name: layout.roles.get(name) or layout.roles.get(name.partition(".")[0]) for name in table}
    return {name: role for name, role in found.items() if role}


def stated_times(table: Table, options: ReadOptions, layout: Layout) -> list[str]:
    """Several, where each holds the times of one variant."""
    marked = [name for name, role in options.roles.items() if role == "time"]
    wanted = [options.time] if options.time in table else parse_names(options.time) if options.time else marked
    return [found[0] for name in wanted if (found := columns_called(name, table, layout))]


def stated_roles(file: str, table: Table, options: ReadOptions, layout: Layout) -> dict[str, Role]:
    """The user's word comes last, so it wins."""
    roles = layout_roles(table, layout)
    roles |= {name: role for wanted, role in options.roles.items() for name in columns_called(wanted, table, layout)}
    time = options.time or next((name for name, role in options.roles.items() if role == "time"), None)
    is_failures = any(word in file.rpartition("/")[2].casefold() for word in ("fail", "error", "失败"))
    times = [time] if time and (columns_called(time, table, layout) or not is_failures) else []
    roles = {name: "outcome" if role == "time" and times else role for name, role in roles.items()}
    listed: dict[Role, list[str] | None] = {
        "shape": options.shape,
        "param": options.params,
        "ignored": options.ignore,
        "time": times,
    }
    for role, names in listed.items():
        for wanted in (name for name in _rejoined(names or [], table) if name not in options.set):
            if not (found := columns_called(wanted, table, layout)):
                hint = suggestion(wanted, table)
                raise InputError(Message("names.no_column", file=file, name=wanted, suggestion=hint))
            roles |= dict.fromkeys(found[:1] if role == "time" else found, role)
    return roles


def _rejoined(names: list[str], table: Table) -> list[str]:
    """A list of names is split at commas, even at those of a name such as "tile (m, n)"."""
    for whole in (name for name in table if "," in name):
        parts = parse_names(whole)
        if (at := next((at for at in range(len(names)) if names[at : at + len(parts)] == parts), None)) is not None:
            names = [*names[:at], whole, *names[at + len(parts) :]]
    return names


def columns_called(wanted: str, table: Table, layout: Layout) -> list[str]:
    """By its name, else by the short name or the name of a packed column."""
    if found := find_name(wanted, table):
        return [found]
    by_short_name = [name for name in table if plain_name(short_name(name, layout)) == plain_name(wanted)]
    return by_short_name or [name for name in table if folded(name).startswith(f"{folded(wanted)}.")]


def short_name(name: str, layout: Layout) -> str:
    leaf = split_name(name)[1]
    if not leaf.isascii() and words_of(leaf) in ("shape", "input shape"):
        return "shape"  # so that the same workload has one key in either language
    prefix = next((prefix for prefix in layout.strip if leaf.casefold().startswith(prefix.casefold())), "")
    return leaf[len(prefix) :] or leaf

"""When to ask what a table's columns are, and the answer as options or as a file beside the logs."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec

from attribution.readers.options import ReadOptions, fingerprint
from attribution.records.errors import AmbiguousInput, InputError, about_file, os_problem
from attribution.records.messages import Message
from attribution.records.names import plain_name
from attribution.records.trials import ColumnRole, Provenance, Trials
from attribution.records.units import unit_in
from attribution.text.figures import UNSTATED_UNIT

MAPPING_FILE = "retrotune-columns.json"
Mappings = dict[str, ReadOptions]  # by the fingerprint of the header, which is the keys of `roles`


class _MappingFile(msgspec.Struct):
    tables: list[ReadOptions]


def open_doubts(logs: Sequence[Trials], tuned: Collection[str] = ()) -> list[list[ColumnRole]]:
    """For each log, the guessed roles that could change the answer. A baseline names what was `tuned`."""
    values, settled = defaultdict(set), set()
    for column in (column for log in logs for column in log.provenance.columns):
        values[plain_name(column.name)].update(column.examples)
        settled |= {(plain_name(column.name), column.role)} if column.is_settled else set()
    confirmed = set(map(plain_name, tuned))
    has_unit = any(log.provenance.unit and not log.provenance.relative_time for log in logs)

    def is_open(column: ColumnRole) -> bool:
        name = plain_name(column.name)
        # A short file takes the roles of a longer one.
        roles = [column.role] if column.varies else [column.role, "param", "shape"]
        is_told = any((name, role) in settled for role in roles) or (name in confirmed and not column.grows_as_work)
        return bool(column.doubt) and (column.is_measure or (not is_told and (column.varies or len(values[name]) > 1)))

    def with_doubts(log: Provenance) -> list[ColumnRole]:
        lacks_unit = has_unit and log.unit == UNSTATED_UNIT
        doubt = Message("doubt.no_unit")
        return [
            msgspec.structs.replace(one, doubt=one.doubt or doubt) if lacks_unit and one.is_measure else one
            for one in log.columns
        ]

    return [list(filter(is_open, with_doubts(log.provenance))) for log in logs]


def checked(logs: Sequence[tuple[str, Trials]], tuned: Collection[str] = ()) -> list[ColumnRole]:
    """Asks about the first of these files that is in doubt, unless it may be guessed. Returns what was guessed."""
    _refuse_shared_unit(logs)
    guessed: dict[str, ColumnRole] = {}
    for (file, log), doubts in zip(logs, open_doubts([log for _, log in logs], tuned), strict=True):
        if doubts and not log.provenance.guessing:
            raise question(file, with_only(doubts, log.provenance))
        guessed |= {column.name: column for column in doubts}
    return list(guessed.values())


def _refuse_shared_unit(logs: Sequence[tuple[str, Trials]]) -> None:
    """A unit that was given for a file which lacks one must not rescale a file which has its own."""
    lacking, overruled = {}, {}
    for file, table in ((file, log.provenance) for file, log in logs):
        for column in (one for one in table.columns if one.role == "time" and not one.is_stated):
            if (own := unit_in(column.name)) is None:
                lacking[table.unit] = shlex.quote(file)
            elif own.name != table.unit and own.kind == "time":
                overruled[table.unit] = file
    for unit in lacking.keys() & overruled.keys():
        raise InputError(Message("table.unit_for_all", unit=unit, file=overruled[unit], lacking=lacking[unit]))


def with_only(doubts: list[ColumnRole], table: Provenance) -> Provenance:
    asked = {column.name: column for column in doubts}
    columns = [asked.get(column.name) or msgspec.structs.replace(column, doubt=None) for column in table.columns]
    return msgspec.structs.replace(table, columns=columns)


def question(file: str, table: Provenance) -> AmbiguousInput:
    """About every doubt that `table` has."""
    asked = [column.name for column in table.columns if column.doubt]
    option, value = next(iter(proposed_options(table).items()))
    choices = {"direction": ["lower", "higher"], "unit": ["ms", "us", "ns", "s"]}.get(option, [value])
    is_measure = all(column.is_measure for column in table.columns if column.doubt)
    text = Message("table.which_measure") if is_measure else Message("table.question", names=asked, count=len(asked))
    text = Message("table.which_unit") if option == "unit" else text
    error = AmbiguousInput(about_file(file, text), option, choices)
    error.table, error.proposal = table, proposed_options(table)
    return error


def proposed_options(table: Provenance) -> dict[str, str]:
    """Those that settle its doubts as proposed."""
    names = {
        role: ",".join(one.name for one in table.columns if one.role == role) for role in ("param", "shape", "time")
    }
    codes = {one.doubt.code if one.is_measure else "role" for one in table.columns if one.doubt}
    options = (
        {"params": names["param"]} | ({"shape": names["shape"]} if names["shape"] else {}) if "role" in codes else {}
    )
    if codes - {"role", "doubt.direction", "doubt.no_unit"}:
        options["time"] = names["time"] or next(one.name for one in table.columns if one.is_measure)
    if codes & {"doubt.direction", "doubt.unnamed", "doubt.from_headers", "doubt.rivals"}:
        options["direction"] = table.direction
    return options | ({"unit": "ms"} if "doubt.no_unit" in codes else {})


def as_flags(options: dict[str, str]) -> str:
    return " ".join(
        f"--{name}={shlex.quote(value)}" if value[:1] == "-" else f"--{name} {shlex.quote(value)}"
        for name, value in options.items()
    )


def guess_note(guessed: list[ColumnRole]) -> Message:
    roles = [Message("role.of_column", name=column.name, role=Message(f"role.{column.role}")) for column in guessed]
    return Message("table.guessed", roles=roles)


def mapping_of(table: Provenance, stated: ReadOptions) -> ReadOptions:
    """The proposal, confirmed."""
    roles = {column.name: column.role for column in table.columns}
    return ReadOptions(roles=roles, unit=stated.unit, direction=table.direction, sizes=stated.sizes)


def is_mapping_file(name: str) -> bool:
    """Or a later copy of it, which a run stores as "retrotune-columns (2).json"."""
    return name.rpartition("/")[2].startswith(MAPPING_FILE.removesuffix(".json"))


def mappings_in(name: str, data: bytes) -> Mappings:
    try:
        tables = msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"), type=_MappingFile).tables
    except (ValueError, RecursionError) as error:
        raise InputError(about_file(name, Message("table.bad_mapping", detail=str(error)))) from error
    return {fingerprint(table.roles): table for table in tables}


def saved_in(folder: Path) -> Mappings:
    path = folder / MAPPING_FILE
    return mappings_in(str(path), path.read_bytes()) if path.is_file() else {}


def save_in(folder: Path, mappings: Mappings) -> Path:
    """Answers for other headers stay."""
    path, text = folder / MAPPING_FILE, msgspec.json.encode(_MappingFile(list((saved_in(folder) | mappings).values())))
    try:
        path.write_bytes(msgspec.json.format(text) + b"\n")
    except OSError as error:
        raise InputError(about_file(str(path), Message("table.not_saved", detail=os_problem(error)))) from error
    return path

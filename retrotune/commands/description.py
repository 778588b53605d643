"""What `inspect` prints of a file's summary. Each fact's title is an entry of sentences/inspect.toml."""

from collections.abc import Iterator
from typing import Any

from attribution.readers.summary import measure_name
from attribution.records.messages import Message, say
from attribution.text import figures
from attribution.text.terminal import padded

ROLES_LISTED = ("repeat", "status", "baseline", "cost", "counter", "outcome", "label", "ignored")
MOST_NAMES, TITLE_WIDTH = 24, 11

Facts = Iterator[tuple[str, str]]


def described(summary: dict[str, Any]) -> str:
    own = {"trials": _trial_facts, "profile": _profile_facts}.get(summary["kind"], _other_facts)(summary)
    facts = [*own, *(("note", str(note)) for note in summary.get("notes", []))]
    lines = [f"  {padded(say(f'inspect.{key}'), TITLE_WIDTH)} {text}" for key, text in facts if text]
    return "\n".join([f"{summary['file']} ({summary['format']})", *lines])


def _trial_facts(summary: dict[str, Any]) -> Facts:
    counts = {"trials": summary["trials"], "failed": summary["failed"]}
    yield "trials", say("inspect.trials_counted", count=summary["workloads"], **counts)
    if summary["best_rate"]:
        yield "best", figures.reading((summary["best_rate"], summary["unit"]))
    elif summary["best_us"]:
        yield "best_time", figures.duration(summary["best_us"])
    roles = {column["name"]: column["role"] for column in summary["columns"]}
    times = _having("time", roles) or measure_name(summary["time_column"], roles)
    if times and summary["unit"]:
        yield "time", say("inspect.time_in", name=times, unit=figures.unit_name(summary["unit"]))
    yield from ((key, _listed(summary[key])) for key in ("operators", "dtypes", "devices", "shape"))
    yield "params", _listed(summary["params"]) or say("inspect.none")
    yield from ((role, _having(role, roles)) for role in ROLES_LISTED)


def _profile_facts(summary: dict[str, Any]) -> Facts:
    yield "launches", say("inspect.launches_counted", launches=summary["launches"], count=summary["kernels"])
    yield "total_us", figures.duration(summary["total_us"])
    yield "iterations", str(summary["iterations"] or "")
    yield "devices", _listed(summary["devices"])
    yield "counter", _listed(summary["counters"])


def _other_facts(summary: dict[str, Any]) -> Facts:
    yield "holds", say(f"inspect.holds_{summary['kind']}")
    for key, value in summary.items():
        if key not in ("file", "format", "kind", "notes"):
            yield key, figures.duration(value) if key == "total_us" and value else _shown(value)


def _having(role: str, roles: dict[str, str]) -> str:
    return _listed([name for name, own in roles.items() if own == role])


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return _listed([f"{name} {_shown(item)}" for name, item in value.items()])
    if isinstance(value, list):
        return _listed([_shown(item) for item in value])
    return figures.number(value) if isinstance(value, float) else str(value or "")


def _listed(names: list[str]) -> str:
    more = len(names) - MOST_NAMES
    return str(Message("inspect.names_more" if more > 0 else "inspect.names", names=names[:MOST_NAMES], count=more))

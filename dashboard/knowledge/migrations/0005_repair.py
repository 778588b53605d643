"""Asks for all that 0.1.0 patched in place to be worked out again. Earlier reports stay in each run's history."""

import json
from collections.abc import Iterator
from typing import Any

from django.db import migrations
from django.db.models import F, Q
from django.utils import timezone


def repair(apps: Any, schema_editor: Any) -> None:
    Job, Run = apps.get_model("jobs", "Job"), apps.get_model("runs", "Run")

    def ask(kind: str, row: Any, **payload: bool) -> None:
        if not Job.objects.filter(kind=kind, subject=row.id, state="queued").exists():
            Job.objects.create(team_id=row.team_id, kind=kind, subject=row.id, payload=payload, due=timezone.now())

    for revision in apps.get_model("manuals", "Revision").objects.filter(state="approved").only("team"):
        ask("check_manual", revision, is_repair=True)
    for operator in apps.get_model("catalog", "Operator").objects.all():
        ask("refresh_operator", operator)
    for run in list(Run.objects.exclude(current_report=None)):
        report = run.current_report
        lost_device = _restore_device_names(apps, run)
        if lost_device or _lacks_settings(run, report) or _may_have_moved_profiles(run):
            Run.objects.filter(id=run.id).update(revision=F("revision") + 1)
        elif report.number == run.revision:  # otherwise it was emptied, or its last change gave no report
            continue
        ask("analyse_run", run)


def _lacks_settings(run: Any, report: Any) -> bool:
    """A merge, or a baseline that was saved from another run, left the operator's other runs as they were."""
    for operator in run.operators.all():
        inputs = json.loads(report.inputs)
        for name in json.loads(report.summary)["operators"]:
            model = inputs["operators"].get(name, {})
            is_own = "-".join(name.casefold().split())[:200] in (operator.slug, *operator.aliases)
            differs = inputs["saved_baselines"].get(name) != operator.baseline
            if is_own and (differs or any(model.get(key) != value for key, value in operator.hardware.items())):
                return True
    return False


def _may_have_moved_profiles(run: Any) -> bool:
    attached = Q(inputs__contains='"role":"before"') | Q(inputs__contains='"role":"after"')
    return run.reports.filter(attached).count() > 1


def _restore_device_names(apps: Any, run: Any) -> bool:
    """A device that was renamed is known by its figures, and gets back the name that this run once found it by."""
    if not run.devices or json.loads(run.current_report.inputs).get("devices"):
        return False
    rows = list(apps.get_model("catalog", "Device").objects.filter(team=run.team_id))
    for earlier in _earlier_devices(run) if rows else ():
        same = [row for row in rows if _figures(json.loads(row.figures)) == _figures(earlier)]
        if len(same) == 1 and earlier["name"].casefold() in run.devices.casefold().splitlines():
            device = json.loads(same[0].figures)
            device["aliases"] = list(dict.fromkeys([*device.get("aliases", []), earlier["name"]]))
            same[0].figures = json.dumps(device, ensure_ascii=False)
            same[0].save(update_fields=["figures"])
            return True
    return False


def _earlier_devices(run: Any) -> Iterator[dict[str, Any]]:
    for inputs in list(run.reports.order_by("-number").values_list("inputs", flat=True)[:20]):
        yield from json.loads(inputs).get("devices", [])


def _figures(device: dict[str, Any]) -> list[Any]:
    return [device.get(key) or None for key in ("gflops", "gb_per_s", "buffers_kib", "cores", "clock_mhz", "source")]


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0004_toolchains_and_warnings"),
        ("runs", "0005_shapes_as_logged"),
        ("manuals", "0002_messages"),
        ("jobs", "0002_messages"),
    ]

    operations = [migrations.RunPython(repair)]

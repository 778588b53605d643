"""A report's toolchain gets a column, for lists and filters. 0.1.0 kept a retrospective's in its summary."""

import json
from typing import Any

from django.db import migrations, models


def copy_toolchains(apps: Any, schema_editor: Any) -> None:
    reports = apps.get_model("runs", "Report").objects
    for id in list(reports.filter(kind="retrospective").values_list("id", flat=True)):
        own = reports.filter(id=id)
        if toolchain := json.loads(own.values_list("summary", flat=True).get()).get("toolchain"):
            own.update(toolchain=json.dumps(toolchain, ensure_ascii=False, separators=(",", ":")))


class Migration(migrations.Migration):
    dependencies = [("runs", "0003_messages")]

    operations = [
        migrations.AddField("report", "toolchain", models.TextField(default="{}")),
        migrations.RunPython(copy_toolchains, migrations.RunPython.noop),
    ]

"""A file's kind, and whether its roles are a guess, are copied to columns that an index can hold."""

import json
from typing import Any

from django.db import migrations, models


def copy_from_understood(apps: Any, editor: Any) -> None:
    files = apps.get_model("runs", "RunFile").objects
    for id in list(files.values_list("id", flat=True)):
        understood = json.loads(files.values_list("understood", flat=True).get(id=id))
        kind = understood.get("facts", {}).get("kind", "")
        files.filter(id=id).update(kind=kind, is_guessed=understood.get("is_guessed", False))


class Migration(migrations.Migration):
    dependencies = [("runs", "0009_long_guides")]

    operations = [
        migrations.AddField("runfile", "kind", models.CharField(blank=True, max_length=40)),
        migrations.AddField("runfile", "is_guessed", models.BooleanField(default=False)),
        migrations.AddIndex(
            "runfile", models.Index(fields=["run", "created", "state", "kind", "is_guessed"], name="files_of_a_run")
        ),
        migrations.RunPython(copy_from_understood, migrations.RunPython.noop),
    ]

"""A line of the team's record becomes a message. Earlier lines stay as they were written."""

import json
from typing import Any

from django.apps.registry import Apps
from django.db import migrations, models

from dashboard.site.fields import MessageField


def as_messages(apps: Apps, schema_editor: object) -> None:
    model: Any = apps.get_model("teams", "Event")
    events = list(model.objects.all())
    for event in events:
        event.subject = json.dumps(f"{event.action} {event.subject}")
    model.objects.bulk_update(events, ["subject"], batch_size=500)


class Migration(migrations.Migration):
    dependencies = [("teams", "0002_removal")]

    operations = [
        migrations.RunPython(as_messages, migrations.RunPython.noop),
        migrations.RemoveField("event", "action"),
        migrations.RenameField("event", "subject", "text"),
        migrations.AlterField("event", "text", MessageField()),
        migrations.AlterField("event", "actor", models.CharField(blank=True, max_length=150)),
    ]

"""A table that 0.1.0 read is read the same way again, with no question. Its report says what is in doubt."""

from django.apps.registry import Apps
from django.db import migrations
from msgspec import json


def presume(apps: Apps, schema_editor: object) -> None:
    files = apps.get_model("runs", "RunFile").objects
    for id in list(files.filter(state="read", understood__contains='"columns":[{').values_list("id", flat=True)):
        understood, answers = map(json.decode, files.values_list("understood", "answers").get(id=id))
        if understood["facts"]["format"].startswith("homemade") and "table" not in understood:
            presumed = {column["name"]: column["role"] for column in understood["facts"]["columns"]}
            answers["read"] = answers.get("read", {}) | {"presumed": presumed}
            files.filter(id=id).update(answers=json.encode(answers).decode())


class Migration(migrations.Migration):
    dependencies = [("runs", "0005_shapes_as_logged")]

    operations = [migrations.RunPython(presume, migrations.RunPython.noop)]

"""A table that 0.1.0 read is read the same way again, with no question. Its report says what is in doubt."""

from django.apps.registry import Apps
from django.db import migrations
from msgspec import json


def presume(apps: Apps, schema_editor: object) -> None:
    files = apps.get_model("runs", "RunFile").objects
    for id in list(files.filter(state="read", understood__contains='"columns":[{').values_list("id", flat=True)):
        understood, answers = map(json.decode, files.values_list("understood", "answers").get(id=id))
        facts = understood["facts"]
        if "table" in understood:
            continue
        if facts["format"].startswith("homemade"):
            presumed = {column["name"]: column["role"] for column in facts["columns"]}
            answers["read"] = answers.get("read", {}) | {"presumed": presumed}
        if understood.get("fingerprint"):  # so that its columns can still be corrected
            table = {name: facts.get(name) for name in ("format", "columns", "time_column", "unit")}
            understood["table"] = table | {"direction": "higher" if facts.get("best_rate") else "lower"}
        files.filter(id=id).update(answers=json.encode(answers).decode(), understood=json.encode(understood).decode())


class Migration(migrations.Migration):
    dependencies = [("runs", "0005_shapes_as_logged")]

    operations = [migrations.RunPython(presume, migrations.RunPython.noop)]

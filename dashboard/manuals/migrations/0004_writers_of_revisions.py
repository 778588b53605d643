from typing import Any

from django.db import migrations


def hand_writers_to_revisions(apps: Any, schema_editor: Any) -> None:
    """A manual kept everyone who wrote since its last approval. Nothing tells who came after the submission."""
    Revision = apps.get_model("manuals", "Revision")
    for revision in Revision.objects.filter(state__in=["in_review", "changes_requested"]).select_related("manual"):
        revision.writers.set(filter(None, [revision.author_id, *revision.manual.writers.values_list("id", flat=True)]))
        if revision.version == revision.manual.version:
            revision.manual.writers.clear()


class Migration(migrations.Migration):
    dependencies = [("manuals", "0003_reviewers")]
    operations = [migrations.RunPython(hand_writers_to_revisions, migrations.RunPython.noop)]

"""Long guides are compressed from now on. The column, and what it holds, stay as they are."""

from django.db import migrations

from dashboard.site.fields import LongJsonField


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0007_profiled_problems")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.AlterField("storedguide", "guide", LongJsonField())]
        )
    ]

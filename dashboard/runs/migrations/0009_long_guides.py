"""Long guides are compressed from now on. The column, and what it holds, stay as they are."""

from django.db import migrations

from dashboard.site.fields import LongJsonField


class Migration(migrations.Migration):
    dependencies = [("runs", "0008_detail_blocks")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.AlterField("report", "guides", LongJsonField(default="[]"))]
        )
    ]

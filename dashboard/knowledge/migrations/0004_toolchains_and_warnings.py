from django.db import migrations, models

from dashboard.site.fields import MessageField


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0003_messages")]

    operations = [
        migrations.AddField("knowledge", "toolchains", models.JSONField(default=list)),
        migrations.AddField("bestknown", "toolchain", models.TextField(blank=True, default="")),
        migrations.AddField("bestknown", "warning", models.TextField(default='""'), preserve_default=False),
        migrations.AlterField("bestknown", "warning", MessageField(blank=True)),
    ]

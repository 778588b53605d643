from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("catalog", "0002_shape_sizes_key"), ("knowledge", "0002_caseless_shapes")]

    operations = [
        migrations.RemoveConstraint("shape", "one_shape_per_key"),
        migrations.RemoveField("shape", "operator"),
        migrations.AddField("shape", "operator", models.CharField(max_length=200, default=""), preserve_default=False),
        migrations.AddIndex("shape", models.Index(fields=["team", "key"], name="shape_by_key")),
        migrations.AddIndex("shape", models.Index(fields=["team", "operator"], name="shape_by_operator")),
    ]

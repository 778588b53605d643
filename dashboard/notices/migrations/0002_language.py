from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("notices", "0001_initial")]

    operations = [
        migrations.AddField(model, "language", models.CharField(default="en", max_length=10))
        for model in ("mailbox", "webhook")
    ]

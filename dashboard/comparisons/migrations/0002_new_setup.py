from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("comparisons", "0001_initial")]

    operations = [migrations.AddField(model_name="runpair", name="new_setup", field=models.TextField(default=""))]

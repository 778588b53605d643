"""New reports compress their details. Stored ones stay as they are."""

from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('runs', '0007_comparisons'),
    ]

    operations = [
        migrations.AddField(
            model_name='workloadresult',
            name='block',
            field=models.BinaryField(default=b''),
        ),
    ]

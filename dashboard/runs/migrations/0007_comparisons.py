from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('runs', '0006_presumed_roles'),
    ]

    operations = [
        migrations.AddField(
            model_name='run',
            name='is_comparison',
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name='report',
            name='kind',
            field=models.CharField(choices=[('retrospective', 'Retrospective'), ('journey', 'Journey'), ('comparison', 'Comparison')], max_length=20),
        ),
    ]

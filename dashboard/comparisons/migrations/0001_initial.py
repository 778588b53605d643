import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('runs', '0007_comparisons'),
    ]

    operations = [
        migrations.CreateModel(
            name='RunPair',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('new', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='runs.run')),
                ('old', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='runs.run')),
                ('run', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='pair', to='runs.run')),
            ],
        ),
        migrations.CreateModel(
            name='StoredDifference',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveIntegerField()),
                ('key', models.CharField(max_length=40)),
                ('label', models.TextField()),
                ('detail', models.TextField()),
                ('dots', models.TextField()),
                ('report', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='differences', to='runs.report')),
            ],
            options={
                'indexes': [models.Index(fields=['report', 'position'], name='comparisons_report__bc1a08_idx')],
                'constraints': [models.UniqueConstraint(fields=('report', 'key'), name='one_difference_per_workload')],
            },
        ),
    ]

"""Jobs get a lane and a turn. Those that were waiting join the large lane when they are due."""

from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('jobs', '0002_messages'),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name='job',
            name='jobs_job_state_46fb76_idx',
        ),
        migrations.AddField(
            model_name='job',
            name='lane',
            field=models.CharField(choices=[('small', 'Small'), ('medium', 'Medium'), ('large', 'Large')], default='large', max_length=10),
        ),
        migrations.AddField(
            model_name='job',
            name='restarts',
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name='job',
            name='turn',
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name='job',
            name='worker',
            field=models.UUIDField(null=True),
        ),
        migrations.AddIndex(
            model_name='job',
            index=models.Index(fields=['subject', 'state', 'kind'], name='jobs_job_subject_650ba8_idx'),
        ),
        migrations.AddIndex(
            model_name='job',
            index=models.Index(fields=['state', 'lane', 'turn', 'created'], name='jobs_job_state_56841d_idx'),
        ),
        migrations.AddIndex(
            model_name='job',
            index=models.Index(fields=['state', 'lane', 'team', 'turn'], name='jobs_job_state_3a0bd9_idx'),
        ),
    ]

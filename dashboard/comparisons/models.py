"""A comparison is a run with no files, so that its reports are listed, shared, cited and deleted as any other's are."""

from django.db import models

from dashboard.runs.models import Report, Run


class RunPair(models.Model):
    run = models.OneToOneField(Run, models.CASCADE, related_name="pair")  # the comparison itself
    old = models.ForeignKey(Run, models.CASCADE, related_name="+")
    new = models.ForeignKey(Run, models.CASCADE, related_name="+")
    new_setup = models.TextField(default="")  # where both are one run: which of its two set-ups is the new one

    def __str__(self) -> str:
        return str(self.run)


class StoredDifference(models.Model):
    report = models.ForeignKey(Report, models.CASCADE, related_name="differences")
    position = models.PositiveIntegerField()  # the most urgent first
    key = models.CharField(max_length=40)
    label = models.TextField()
    detail = models.TextField()  # a Difference as JSON
    dots = models.TextField()  # of its scatter

    class Meta:
        constraints = [models.UniqueConstraint(fields=["report", "key"], name="one_difference_per_workload")]
        indexes = [models.Index(fields=["report", "position"])]

    def __str__(self) -> str:
        return self.label

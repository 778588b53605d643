from pathlib import Path
from typing import Any

import msgspec
from django.conf import settings
from django.db import models
from django.urls import reverse

from attribution.records.toolchain import Toolchain, show_toolchain
from dashboard.catalog.models import Operator, Shape
from dashboard.site.fields import LongJsonField, MessageField
from dashboard.teams.models import TeamOwned, User


class Upload(TeamOwned):
    """Bytes as the user gave them, stored once per team."""

    sha256 = models.CharField(max_length=64)
    size = models.BigIntegerField()
    file = models.FileField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "sha256"], name="one_upload_per_content")]

    def __str__(self) -> str:
        return self.sha256

    @property
    def cache_folder(self) -> Path:
        """Parsed trials, which can always be made again."""
        return Path(settings.MEDIA_ROOT) / "parsed" / str(self.id)


class Run(TeamOwned):
    title = models.CharField(max_length=200)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    options = models.TextField(default="{}")  # runs.options.RunOptions as JSON
    revision = models.PositiveIntegerField(default=0)  # counts changes to files and options
    current_report = models.ForeignKey("Report", models.SET_NULL, null=True, related_name="+")
    operators = models.ManyToManyField(Operator, related_name="runs")  # those of the current report
    devices = models.TextField(blank=True)  # the current report's device names, one a line
    example = models.CharField(max_length=40, blank=True)  # which of the shipped examples this is, if any
    is_comparison = models.BooleanField(default=False)  # it has two other runs in place of files
    search_text = models.TextField(blank=True)
    updated = models.DateTimeField(auto_now=True)

    class Meta:
        indexes = [models.Index(fields=["team", "-updated"])]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.id])

    def current_kind(self) -> str | None:
        """Without loading the report."""
        return Run.objects.filter(id=self.id).values_list("current_report__kind", flat=True).first()

    def url_at(self, shape_key: str | None) -> str:
        return reverse("run", args=[self.id], query={"shape": shape_key} if shape_key else None)


class RunFile(TeamOwned):
    class State(models.TextChoices):
        WAITING = "waiting"
        READ = "read"
        UNPACKED = "unpacked"  # an archive, whose members are files of the run
        QUESTION = "question"
        REFUSED = "refused"

    run = models.ForeignKey(Run, models.CASCADE, related_name="files")
    upload = models.ForeignKey(Upload, models.RESTRICT, related_name="run_files")
    path = models.CharField(max_length=500)
    answers = models.TextField(default="{}")  # runs.options.FileAnswers as JSON
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    understood = models.TextField(default="{}")  # runs.options.Understood as JSON
    # Copies of two things in it, by which every page of a run looks for files.
    kind = models.CharField(max_length=40, blank=True)
    is_guessed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "upload", "path"], name="one_file_per_content_and_path")]
        indexes = [models.Index(fields=["run", "created", "state", "kind", "is_guessed"], name="files_of_a_run")]
        ordering = ["created", "path"]

    def __str__(self) -> str:
        return self.path


class RememberedAnswer(TeamOwned):
    """How a team's files with one header are read, so that a question is asked once."""

    fingerprint = models.CharField(max_length=64)
    options = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "fingerprint"], name="one_answer_per_header")]

    def __str__(self) -> str:
        return self.fingerprint


class Report(TeamOwned):
    """The answer for one set of files and options. It never changes: a change makes a new one."""

    class Kind(models.TextChoices):
        RETROSPECTIVE = "retrospective"
        JOURNEY = "journey"
        COMPARISON = "comparison"

    run = models.ForeignKey(Run, models.CASCADE, related_name="reports")
    number = models.PositiveIntegerField()  # the run's revision that it answers
    kind = models.CharField(max_length=20, choices=Kind)
    title = models.CharField(max_length=200)
    headline = MessageField(blank=True)
    speedup = models.FloatField(null=True)
    workload_count = models.PositiveIntegerField(default=0)
    trial_count = models.PositiveIntegerField(default=0)
    # JSON is held as text throughout: PostgreSQL's JSON type reorders keys, and parameters have an order.
    summary = models.TextField()
    guides = LongJsonField(default="[]")  # this run's own guides, as evidence for manuals
    inputs = models.TextField()  # the files, their answers, the options and the devices' figures
    toolchain = models.TextField(default="{}")
    analysis_version = models.CharField(max_length=20)
    schema_version = models.PositiveSmallIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_report_per_revision")]

    def __str__(self) -> str:
        return self.title

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("A report never changes; make a new one.")
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("report", args=[self.id])

    @property
    def tools(self) -> Toolchain:
        return msgspec.json.decode(self.toolchain)

    @property
    def toolchain_label(self) -> str:
        return show_toolchain(self.tools)

    @property
    def folder(self) -> Path:
        """Arrays that are too large for the database: trials, and fitted models."""
        return Path(settings.MEDIA_ROOT) / "reports" / str(self.id)


class WorkloadResult(models.Model):
    report = models.ForeignKey(Report, models.CASCADE, related_name="workloads")
    shape = models.ForeignKey(Shape, models.RESTRICT, related_name="results")
    key = models.CharField(max_length=40)
    position = models.PositiveIntegerField()
    label = models.TextField(blank=True)
    best_us = models.FloatField(null=True)
    best_params = models.TextField(default="null")  # JSON
    speedup = models.FloatField(null=True)
    detail = models.TextField()  # read it through stored_details.py: it is empty where a block holds it
    block = models.BinaryField(default=b"")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["report", "key"], name="one_result_per_workload")]
        indexes = [models.Index(fields=["report", "position"])]

    def __str__(self) -> str:
        return self.label

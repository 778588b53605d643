"""All of this is derived from the runs' current reports, and replaced whole by a job."""

from functools import cached_property

import msgspec
from django.db import models
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext

from attribution.guide.advice import Guide
from attribution.records.codec import decode
from attribution.records.values import Config
from attribution.transfer.report import Portability
from dashboard.catalog.models import Operator
from dashboard.runs.models import Run
from dashboard.site.fields import LongJsonField, MessageField
from dashboard.teams.models import TeamOwned


class Knowledge(TeamOwned):
    """One operator on one device."""

    operator = models.ForeignKey(Operator, models.CASCADE, related_name="knowledge")
    device = models.TextField(blank=True)
    runs = models.ManyToManyField(Run, related_name="+")
    run_count = models.PositiveIntegerField()
    shape_count = models.PositiveIntegerField()
    last_run = models.DateTimeField()
    search_text = models.TextField()
    note = MessageField(blank=True)  # which runs the guides leave out, and why
    toolchains = models.JSONField(default=list)  # those that have best known configurations of their own

    def __str__(self) -> str:
        return self.device or gettext("Unknown device")

    def get_absolute_url(self) -> str:
        return f"{reverse('operator', args=[self.operator_id])}?{urlencode({'device': self.device})}"


class StoredGuide(models.Model):
    knowledge = models.ForeignKey(Knowledge, models.CASCADE, related_name="guides")
    position = models.PositiveSmallIntegerField()
    label = models.TextField()
    guide = LongJsonField()  # a Guide as JSON
    advisor = models.TextField()  # an Advisor as JSON

    def __str__(self) -> str:
        return self.label

    @property
    def record(self) -> Guide:
        return decode(self.guide, Guide)


class StoredPortability(models.Model):
    """One of an operator's kernels, on all the devices that it was tuned on."""

    operator = models.ForeignKey(Operator, models.CASCADE, related_name="portability")
    position = models.PositiveSmallIntegerField()
    label = models.TextField()
    portability = models.TextField()  # a Portability as JSON

    def __str__(self) -> str:
        return self.label

    @cached_property
    def record(self) -> Portability:
        return decode(self.portability, Portability)


class Sighting(msgspec.Struct, omit_defaults=True):
    """One run's best on one shape."""

    run_id: str
    date: str
    workload: str  # its key in that run's report
    time: str  # in the log's own terms; empty where it has none
    params: Config | None  # None where every trial failed
    best: bool = False
    toolchain: str = ""
    run_title: str = ""  # looked up when it is shown


class BestKnown(models.Model):
    knowledge = models.ForeignKey(Knowledge, models.CASCADE, related_name="best")
    toolchain = models.TextField(blank=True, default="")  # empty for the newest that ran the shape
    position = models.PositiveIntegerField()
    key = models.CharField(max_length=40)  # of the shape and dtype alone
    label = models.TextField(blank=True)
    dtype = models.TextField(blank=True)
    history = models.TextField()  # Sightings as JSON, newest first
    warning = MessageField(blank=True)  # what became of an earlier winner
    problem = models.TextField(blank=True, default="")  # as a profile would name it; empty unless it has a real time
    time_us = models.FloatField(null=True)

    class Meta:
        indexes = [models.Index(fields=["knowledge", name]) for name in ("position", "key", "problem")]

    def __str__(self) -> str:
        return self.label

    @cached_property
    def sightings(self) -> list[Sighting]:
        return decode(self.history, list[Sighting])

    @property
    def best(self) -> Sighting | None:
        return next((sighting for sighting in self.sightings if sighting.best), None)

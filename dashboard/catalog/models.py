from django.db import models

from dashboard.teams.models import TeamOwned


class Device(TeamOwned):
    """A team's own device, or its correction of one in the built-in catalogue."""

    name = models.CharField(max_length=200)
    figures = models.TextField()  # a hwmodel Device as JSON
    updated = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="one_device_per_name")]

    def __str__(self) -> str:
        return self.name


class Operator(TeamOwned):
    slug = models.CharField(max_length=200)
    name = models.TextField()
    kind = models.CharField(max_length=40, blank=True)  # the hardware model's kind; empty where it knows none
    aliases = models.JSONField(default=list, blank=True)  # slugs of other names that mean this operator
    baseline = models.JSONField(null=True, blank=True)  # used where a run marks none
    hardware = models.JSONField(default=dict, blank=True)  # what the team states: FLOPs, bytes, tile parameters

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "slug"], name="one_operator_per_slug")]

    def __str__(self) -> str:
        return self.name

    @property
    def slugs(self) -> list[str]:
        return [self.slug, *self.aliases]


class Shape(TeamOwned):
    """A workload in a log's own words. Reports that say the same share a row, so it never changes.

    The team's operator and device for these names are looked up when they are needed: see `Catalog`.
    """

    operator = models.CharField(max_length=200)  # the name's slug
    key = models.CharField(max_length=40)  # attribution.records.identity.workload_key
    sizes_key = models.CharField(max_length=40)  # likewise, of `values` alone
    values = models.TextField()  # JSON, as text because PostgreSQL's JSON type reorders keys
    label = models.TextField(blank=True)
    dtype = models.TextField(blank=True)
    device = models.TextField(blank=True)  # as the log names it, or else its profiles

    class Meta:
        indexes = [
            models.Index(fields=["team", "key"], name="shape_by_key"),
            models.Index(fields=["team", "operator"], name="shape_by_operator"),
        ]

    def __str__(self) -> str:
        return self.label

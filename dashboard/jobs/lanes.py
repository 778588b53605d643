"""Jobs wait, and run, beside those of their own size, so that a small one never waits for a large one."""

from django.db import models

# Sparse logs are the dearest for their size, at up to 10 CPU-seconds for each MB (benchmarks.jobs).
MOST_SMALL, MOST_MEDIUM = 50_000, 1_000_000
BYTES_PER_TRIAL = 40


class Lane(models.TextChoices):
    SMALL = "small"
    MEDIUM = "medium"
    LARGE = "large"

    @classmethod
    def for_bytes(cls, size: int) -> "Lane":
        return cls.SMALL if size <= MOST_SMALL else cls.MEDIUM if size <= MOST_MEDIUM else cls.LARGE

    @classmethod
    def for_trials(cls, count: int) -> "Lane":
        return cls.for_bytes(count * BYTES_PER_TRIAL)


NICENESS = {Lane.SMALL: 0, Lane.MEDIUM: 2, Lane.LARGE: 5}

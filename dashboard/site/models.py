from django.db import models


class Receipt(models.Model):
    """A form that has been acted on."""

    digest = models.CharField(max_length=64, primary_key=True)  # of its key, its address and all that it held
    location = models.TextField(blank=True)  # where it led; empty if the answer was a page
    created = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return self.digest

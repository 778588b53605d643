"""Links that work once and expire."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.http import Http404
from django.urls import reverse
from django.utils import timezone

from dashboard.teams.models import OneTimeLink
from dashboard.teams.tokens import digest, new_token

Purpose = OneTimeLink.Purpose
LIFETIME = {
    Purpose.SETUP: timedelta(hours=24),
    Purpose.INVITATION: timedelta(days=7),
    Purpose.RECOVERY: timedelta(hours=24),
}


def issue(purpose: Purpose, **details: Any) -> str:
    """The address, which cannot be shown again. Each purpose is also the name of its URL."""
    token = new_token()
    OneTimeLink.objects.create(
        purpose=purpose, digest=digest(token), expires=timezone.now() + LIFETIME[purpose], **details
    )
    return settings.SITE_URL + reverse(purpose.value, args=[token])


def find(purpose: Purpose, token: str) -> OneTimeLink | None:
    return OneTimeLink.objects.filter(purpose=purpose, digest=digest(token), expires__gt=timezone.now()).first()


def spend(link: OneTimeLink) -> None:
    """Call inside the transaction that acts on the link: of two requests at once, only one gets past."""
    deleted, _ = OneTimeLink.objects.filter(id=link.id).delete()
    if not deleted:
        raise Http404

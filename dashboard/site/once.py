"""A form takes effect once, however often a reload, a double click or a lost answer sends it."""

import json
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.db import DatabaseError, connection, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from attribution.records.messages import say, variant
from dashboard.site.guards import outage_page
from dashboard.site.models import Receipt
from dashboard.site.requests import page_before

FORM_KEY = "form_key"  # a field of every form, new each time that it is drawn
SAVED_COOKIE = "retrotune_saved"  # tells forms.js to forget its copy of the text
KEPT_FOR = timedelta(days=30)


class OnceOnly:
    """The receipt and the form's changes are one transaction, so a second copy waits for the first to end."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        try:
            return self._once(request) if _needs_receipt(request) else self.get_response(request)
        except DatabaseError as error:
            if response := outage_page(request, error):
                return response
            raise

    @transaction.atomic
    def _once(self, request: HttpRequest) -> HttpResponse:
        receipt, is_new = Receipt.objects.get_or_create(digest=_digest(request))
        if not is_new:
            messages.info(request, say(variant("form.sent_already", secret=not receipt.location)))
            return _as_saved(request, HttpResponseRedirect(receipt.location or page_before(request)))
        with connection.execute_wrapper(watch := _WriteWatch()):
            response = self.get_response(request)
        if response.status_code >= 500:
            transaction.set_rollback(True)
        elif response.status_code >= 400 or not watch.wrote:
            receipt.delete()  # it was refused, and may be tried again
        else:
            Receipt.objects.filter(pk=receipt.pk).update(location=response.get("Location", ""))
            Receipt.objects.filter(created__lt=timezone.now() - KEPT_FOR).delete()
            return _as_saved(request, response)
        return response


class _WriteWatch:
    wrote = False

    def __call__(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        self.wrote = self.wrote or sql.startswith(("INSERT", "UPDATE", "DELETE"))
        return execute(sql, *arguments)


def _needs_receipt(request: HttpRequest) -> bool:
    """Files are known again by their content, and storing them would hold the database for too long."""
    is_form = request.method == "POST" and request.content_type == "application/x-www-form-urlencoded"
    return is_form and request.user.is_authenticated and FORM_KEY in request.POST


def _digest(request: HttpRequest) -> str:
    """Going back and sending other values is a new wish. The hash has a key, since a form may hold a password."""
    fields = [field for field in request.POST.lists() if field[0] != "csrfmiddlewaretoken"]
    sent = json.dumps([str(request.user.pk), request.get_full_path(), fields])
    return salted_hmac(__name__, sent, algorithm="sha256").hexdigest()


def _as_saved(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    response.set_cookie(SAVED_COOKIE, request.POST[FORM_KEY][:64], samesite="Lax", secure=request.is_secure())
    return response

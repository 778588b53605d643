"""Sending a notice through the server's SMTP relay."""

from django.conf import settings
from django.core.mail import send_mail

from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.text.language import speaking
from dashboard.notices.models import Mailbox
from dashboard.notices.notice import Notice


def check_address(address: str) -> None:
    if not settings.EMAIL_HOST:
        raise InputError(Message("notice.no_mail"))
    domain = address.rpartition("@")[2].lower()
    if domain not in settings.MAIL_DOMAINS:
        raise InputError(Message("notice.domain_not_allowed", domain=domain))


def send(mailbox: Mailbox, notice: Notice) -> None:
    check_address(mailbox.address)
    with speaking(mailbox.language):
        subject, body = notice.subject, notice.body
    try:
        send_mail(subject, f"{subject}\n{body}\n", None, [mailbox.address])
    except OSError as error:  # smtplib's errors are among these
        raise InputError(Message("notice.mail_refused", cause=str(error)[:300])) from error

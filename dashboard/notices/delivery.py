"""One job for each notice and destination. It is asked for in the transaction that the notice tells of."""

from collections.abc import Iterable
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from attribution.records.codec import decode, encode
from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.text.language import wording_for_site
from dashboard.jobs.models import Job
from dashboard.jobs.queue import Commit, Progress, enqueue, enqueue_later
from dashboard.notices import mail, webhooks
from dashboard.notices.models import Mailbox, Topic, Webhook
from dashboard.notices.notice import Notice
from dashboard.teams.models import Team, User

KIND = "send_notice"
RETRY_AFTER = [timedelta(minutes=minutes) for minutes in (1, 5, 30, 120, 720)]


def announce(team: Team, topic: Topic, notice: Notice, people: Iterable[User]) -> None:
    """To the team's webhooks, and by mail to those of `people` who asked for that."""
    destinations: list[Webhook | Mailbox] = [
        *Webhook.objects.filter(team=team),
        *_mailboxes(team.id).filter(user__in=people),
    ]
    for destination in destinations:
        if topic in destination.topics:
            ask_to_send(team.id, destination.id, notice)


def ask_to_send(team_id: UUID, destination_id: UUID, notice: Notice, retries: int = len(RETRY_AFTER)) -> None:
    enqueue(KIND, team_id, destination_id, notice=encode(notice).decode(), retries=retries)


@wording_for_site()
def send_notice(job: Job, progress: Progress) -> Commit:
    """A refusal ends the job well: it is noted on the destination, and a later job tries again."""
    progress(0, Message("notice.sending"))
    notice = decode(job.payload["notice"], Notice)
    webhook, mailbox = Webhook.objects.filter(id=job.subject), _mailboxes(job.team_id).filter(id=job.subject)
    try:
        for one in webhook:
            webhooks.post(one, notice)
        for other in mailbox:
            mail.send(other, notice)
    except InputError as error:
        return partial(_record, job, error.message)
    return partial(_record, job, None)


def _mailboxes(team_id: UUID) -> QuerySet[Mailbox]:
    """Asked again before each try, since someone may have left meanwhile."""
    return Mailbox.objects.filter(user__memberships__team=team_id, user__is_active=True)


def _record(job: Job, error: Message | None) -> None:
    now, retries = timezone.now(), job.payload["retries"]
    outcome = {"last_failed": now, "last_error": error} if error else {"last_sent": now}
    Webhook.objects.filter(id=job.subject).update(**outcome)
    _mailboxes(job.team_id).filter(id=job.subject).update(**outcome)
    if error and retries:
        again = job.payload | {"retries": retries - 1, "is_retry": True}
        enqueue_later(KIND, job.team_id, job.subject, job.lane, RETRY_AFTER[-retries], **again)
    Job.objects.filter(id=job.id).update(payload={})  # a job's row outlives the comment that it quotes

import base64
import hmac
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from django.utils import timezone

from attribution.records.messages import Message
from dashboard.jobs import queue, runner
from dashboard.jobs.models import Job
from dashboard.notices.delivery import announce
from dashboard.notices.models import Topic, Webhook
from dashboard.notices.notice import Notice
from dashboard.teams.models import Event
from tests.page_forms import form_on

PAGE = "/team/notices/"
MENTIONS = '<!channel> <at user_id="all">all</at> [here](x) 卷积'
# Each service's kind of address, where its documents put the text, and how it accepts.
SERVICES = {
    "feishu": ("/open-apis/bot/v2/hook/a-1", lambda body: body["content"]["text"], '{"code": 0}'),
    "dingtalk": ("/robot/send?access_token=a1", lambda body: body["text"]["content"], '{"errcode": 0}'),
    "wecom": ("/cgi-bin/webhook/send?key=a-1", lambda body: body["text"]["content"], '{"errcode": 0}'),
    "slack": ("/services/T1/B2/c3", lambda body: body["attachments"][0]["text"], "ok"),
    "json": ("/hook?key=a%2F1", lambda body: body["message"], ""),
}


def add(client, address, service="json", **more):
    fields = {"address": address, "service": service, **more}
    return form_on(client, PAGE, "notices").send(client, **{f"webhook-{name}": value for name, value in fields.items()})


def tell(team, detail=""):
    announce(team, Topic.COMMENT, Notice(team.name, Message("notice.test", by="a"), "/x/", Message.literal(detail)), [])


def try_next():
    runner.attempt(Job.objects.get(state="queued").id)


@pytest.mark.parametrize("service", SERVICES)
def test_each_service_gets_its_own_form_and_no_mention(team, owner, signed_in, chat, run_jobs, service):
    path, text_in, accepted = SERVICES[service]
    chat.answer = 200, {}, accepted
    add(signed_in(owner), f"http://{chat.host}{path}", service)
    tell(team, MENTIONS)
    assert chat.posts == []  # a job sends it
    run_jobs()
    [(asked, body)] = chat.posts
    first, detail, link = text_in(body).splitlines()
    assert (asked, first, link) == (path, "Retrotune, Kernels: This is a test, sent by a.", "http://127.0.0.1:8000/x/")
    assert detail == MENTIONS if service == "json" else "<" not in detail and detail.endswith("卷积")
    assert Webhook.objects.get().last_sent and not body.get("mrkdwn")


def test_dingtalk_notices_are_signed(team, owner, signed_in, chat, run_jobs):
    add(signed_in(owner), f"http://{chat.host}/robot/send?access_token=a1", "dingtalk", secret="SEC12")
    tell(team)
    run_jobs()
    query = {name: value for name, [value] in parse_qs(urlsplit(chat.posts[0][0]).query).items()}
    assert base64.b64decode(query["sign"]) == hmac.digest(b"SEC12", f"{query['timestamp']}\nSEC12".encode(), "sha256")


def test_nothing_can_be_added_until_the_server_allows_a_host(owner, signed_in, new_chat):
    client, fields = signed_in(owner), {"webhook-service": "json", "webhook-topics": "stale"}
    assert "This server sends to no webhook" in client.get(PAGE).text
    client.post(PAGE, fields | {"webhook-address": f"http://{new_chat().host}/hook"})
    assert not Webhook.objects.exists()


def test_only_an_allowed_host_is_taken_or_called(team, owner, signed_in, chat, new_chat, webhook, settings):
    client, other = signed_in(owner), new_chat()
    assert f"does not send notices to {other.host}" in add(client, f"http://{other.host}/hook").text
    for address in (f"http://{chat.host}@{other.host}/", f"http://{other.host}\\@{chat.host}/", f"{chat.host}/a b"):
        assert "Paste the webhook" in add(client, address).text
    assert Webhook.objects.count() == 1

    chat.answer = 307, {"Location": f"http://{other.host}/hook"}, ""
    tell(team)
    try_next()
    settings.NOTICE_HOSTS = [other.host]
    try_next()
    assert (len(chat.posts), other.posts) == (1, [])
    assert f"does not send notices to {chat.host}" in client.get(PAGE).text


def test_a_refused_notice_is_tried_again_when_due_and_its_error_is_shown(
    team, viewer, signed_in, chat, webhook, monkeypatch
):
    accepted, chat.answer, sent = chat.answer, (503, {}, ""), []
    tell(team, "private words")
    try_next()
    page = signed_in(viewer).get(PAGE).text
    assert "error=503" in page and "The next try is on" in page and "s3cret" not in page

    monkeypatch.setattr(queue, "send", sent.append)
    queue.sweep(all_workers_lost=True)
    runner.work("medium")
    assert (sent, len(chat.posts)) == ([], 1)
    soon = timezone.now() + timedelta(seconds=61)
    monkeypatch.setattr(timezone, "now", lambda: soon)
    queue.sweep()
    chat.answer = accepted
    runner.work(*sent)
    assert len(chat.posts) == 2 and not Webhook.objects.get().is_failing
    assert [(job.state, job.payload) for job in Job.objects.all()] == [("done", {})] * 2


def test_a_service_that_keeps_refusing_is_given_up_on(team, chat, webhook, run_jobs):
    Webhook.objects.update(service="wecom")
    chat.answer = 200, {}, '{"errcode": 93000}'
    tell(team)
    run_jobs()
    assert len(chat.posts) == 6 and "93000" in str(Webhook.objects.get().last_error)


def test_an_owner_tests_and_removes_a_webhook(team, owner, signed_in, chat, webhook, run_jobs):
    client = signed_in(owner)
    form_on(client, PAGE, "webhook-test").send(client)
    run_jobs()
    tell(team)
    form_on(client, PAGE, "webhook-remove").send(client)
    run_jobs()
    assert chat.lines == ["Retrotune, Kernels: This is a test, sent by owner."]
    assert str(Event.objects.get()) == f"owner removed a webhook to {chat.host}"


def test_each_webhook_gets_the_language_that_was_picked_for_it(team, owner, signed_in, chat, run_jobs):
    for language in ("zh-hans", "en"):
        add(signed_in(owner), f"http://{chat.host}/hook", language=language)
    tell(team)
    run_jobs()

    assert chat.lines == [
        f"Retrotune（{team}）：这是 a 发送的测试通知。",
        f"Retrotune, {team}: This is a test, sent by a.",
    ]

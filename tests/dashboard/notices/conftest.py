"""Chat services and a mail relay of the tests' own, on loopback."""

import json
import socket
import threading
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from aiosmtpd.controller import Controller

from benchmarks.servers import free_port
from dashboard.manuals.drafting import draft_manual
from dashboard.notices.models import Topic, Webhook
from tests.manuals import BASELINE, log


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Should Apprise fall back on a service's public address, the test fails before anything is looked up."""
    resolve = socket.getaddrinfo

    def checked(host, *more, **options):
        if host != "127.0.0.1":
            pytest.fail(f"A notice was on its way to {host}")
        return resolve(host, *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", checked)
    monkeypatch.setenv("no_proxy", "*")


class Chat(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), ChatHandler)
        self.host, self.posts = f"127.0.0.1:{self.server_port}", []
        self.answer = 200, {}, '{"errcode": 0, "code": 0}'

    @property
    def lines(self):
        """Of plain JSON notices: the first line of each."""
        return [body["message"].splitlines()[0] for _, body in self.posts]


class ChatHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.posts.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        status, headers, text = self.server.answer
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def new_chat():
    started = []

    def start():
        started.append(Chat())
        threading.Thread(target=started[-1].serve_forever, args=[0.01], daemon=True).start()
        return started[-1]

    yield start
    for server in started:
        server.shutdown()
        server.server_close()


@pytest.fixture
def chat(new_chat, settings):
    server = new_chat()
    settings.NOTICE_HOSTS = [server.host]
    return server


@pytest.fixture
def webhook(team, chat):
    return Webhook.objects.create(team=team, service="json", address=f"http://{chat.host}/s3cret", topics=Topic.values)


class Relay:
    def __init__(self):
        self.mails, self.answer = [], "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.mails.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return self.answer


@pytest.fixture
def relay(settings, monkeypatch):
    monkeypatch.setattr(socket, "getfqdn", lambda *name: "localhost")
    server = Controller(Relay(), hostname="127.0.0.1", port=free_port(), ready_timeout=60)
    server.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.MAIL_DOMAINS = "127.0.0.1", server.port, ["example.test"]
    yield server.handler
    server.stop()


@pytest.fixture
def manual(make_run, owner):
    return draft_manual(make_run(log(), baseline=BASELINE).current_report, owner)

"""Posting a notice to a chat service, through Apprise."""

import re
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from django.conf import settings

from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.text.language import speaking
from dashboard.notices.models import Webhook
from dashboard.notices.notice import Notice

if TYPE_CHECKING:
    from apprise import AppriseAsset, NotifyBase

Service = Webhook.Service
TIMEOUT_S = 10
# So narrow that no two parsers can find different hosts in it.
ADDRESS = re.compile(r"https?://(?P<host>[A-Za-z0-9.-]+(:\d{1,5})?)/[\w/?&=%+~:,@.-]*", re.ASCII)


def check_address(address: str, service: str) -> None:
    if not (match := ADDRESS.fullmatch(address)):
        raise InputError(Message("notice.no_address"))
    if match["host"].lower() not in settings.NOTICE_HOSTS:
        raise InputError(Message("notice.host_not_allowed", host=match["host"]))
    if service == Service.SLACK and urlsplit(address).path.count("/") < 3:
        raise InputError(Message("notice.no_slack_address"))


def post(webhook: Webhook, notice: Notice) -> None:
    from apprise import Apprise, AppriseAsset, NotifyFormat  # slow to import, and only a worker needs it

    check_address(webhook.address, webhook.service)  # the list may have changed since it was added
    asset = AppriseAsset(app_id="Retrotune", async_mode=False, http_redirects=False)  # a redirect could lead anywhere
    sender = Apprise([_plugin(webhook, asset)], asset=asset)
    with speaking(webhook.language):
        subject, body = (_inert(text, webhook.service) for text in (notice.subject, notice.body))
    with sender.notify(f"{subject}\n{body}", body_format=NotifyFormat.TEXT) as result:
        if not result:
            raise InputError(Message("notice.refused", cause=" ".join(entry.message for entry in result.logs())[:300]))


def _plugin(webhook: Webhook, asset: "AppriseAsset") -> "NotifyBase":
    """Each plugin would put a token into its service's public address. It gets the address that was checked instead."""
    from apprise.plugins import custom_json, dingtalk, feishu, slack, wecombot

    address, parts = webhook.address, urlsplit(webhook.address)
    common: dict[str, Any] = {"asset": asset, "cto": TIMEOUT_S, "rto": TIMEOUT_S}
    plugin: Any
    match webhook.service:
        case Service.FEISHU:
            plugin = feishu.NotifyFeishu("unused", **common)
            plugin.notify_url = address
        case Service.DINGTALK:
            plugin = dingtalk.NotifyDingTalk("unused", secret=webhook.secret, **common)
            plugin.notify_url = address
        case Service.WECOM:
            plugin = wecombot.NotifyWeComBot("unused", **common)
            plugin.api_url = address
        case Service.SLACK:
            tokens: dict[str, Any] = dict.fromkeys(["token_a", "token_b", "token_c"], "unused")
            plugin = slack.NotifySlack(**tokens, include_image=False, include_footer=False, **common)
            plugin.webhook_url, plugin.token_a, plugin.token_b, plugin.token_c = address.rsplit("/", 3)
        case _:
            place = {"host": parts.hostname, "port": parts.port, "secure": parts.scheme == "https"}
            plugin = custom_json.NotifyJSON(**place, **common)
            plugin.fullpath = "/" + address.split("/", 3)[3]
    return plugin


def _inert(text: str, service: str) -> str:
    """Chat services read mentions and links even in plain text. For Slack, Apprise escapes the angle brackets."""
    if service in (Service.JSON, Service.SLACK):
        return text
    return text.replace("<", "＜").replace("](", "] (")

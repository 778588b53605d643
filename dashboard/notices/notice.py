import msgspec
from django.conf import settings
from django.utils.text import Truncator

from attribution.records.messages import NOTHING, Message, say
from attribution.text.strings import printable

LONGEST_DETAIL = 300  # with a title and a link, under WeCom's 2,048 bytes even in Chinese


class Notice(msgspec.Struct, frozen=True):
    team: str
    headline: Message
    path: str
    detail: Message = NOTHING

    @property
    def subject(self) -> str:
        return _one_line(say("notice.heading", team=self.team, headline=self.headline))

    @property
    def body(self) -> str:
        detail = Truncator(_one_line(str(self.detail))).chars(LONGEST_DETAIL)
        return "\n".join(filter(None, [detail, settings.SITE_URL + self.path]))


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))

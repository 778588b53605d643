from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from attribution.text.language import CHINESE
from dashboard.site.languages import in_language
from dashboard.site.templatetags.display import ago


@pytest.mark.parametrize(
    ("seconds", "english", "chinese"),
    [
        (-5, "just now", "刚刚"),
        (61, "1 minute ago", "1 分钟前"),
        (7300, "2 hours ago", "2 小时前"),
        (270_000, "3 days ago", "3 天前"),
    ],
)
def test_a_recent_time_is_told_in_one_unit(seconds, english, chinese):
    then = timezone.now() - timedelta(seconds=seconds)
    assert ago(then) == english
    with in_language(CHINESE):
        assert ago(then) == chinese


def test_an_old_time_is_a_date():
    with in_language(CHINESE):
        assert ago(datetime(2020, 3, 4, 12, tzinfo=UTC)) == "2020-03-04"

import pytest

from attribution.records.messages import Message, say
from attribution.text.language import CHINESE, language_of, speaking


@pytest.mark.parametrize(
    ("name", "said"),
    [("ann", "将 ann 的角色改为编辑者"), ("小 王", "将小 王的角色改为编辑者"), ("王2", "将王2 的角色改为编辑者")],
)
def test_a_space_stands_only_beside_latin_and_names_stay_as_they_are(name, said):
    with speaking(CHINESE):
        assert say("activity.changed_role", name=name, role=Message("team.editor")) == said


def test_a_locale_or_a_tag_names_a_language():
    tags = ["zh_CN.UTF-8", "ZH", "zh-Hant-TW", "en_GB", "C.UTF-8", "zu", ""]
    assert list(map(language_of, tags)) == [CHINESE, CHINESE, CHINESE, "en", None, None, None]

"""Sentences that hold other sentences, lists and figures, as they read in Chinese."""

import math

import pytest

from attribution.records.messages import Message, paragraph, peak_label, say, slower
from attribution.text.language import CHINESE, speaking
from hwmodel.devices import PRECISIONS
from hwmodel.roofline import roof_name


def test_clauses_are_joined_otherwise_than_names():
    parts = [Message("headline.bought_measured", name="a", gain=math.log(3))]
    parts += [Message("headline.also", name=name, gain=math.log(2)) for name in "bc"]
    headline = Message("headline.credits", speedup=12, old=120, new=10, of=parts)
    said = paragraph([headline, Message("journey.regressed", steps=["x", "y", "z"])])
    assert str(said).endswith("a contributed 3.00×, b 2.00× and c 2.00×. x, y and z made it slower.")
    with speaking(CHINESE):
        assert str(said).endswith("：a 贡献 3.00×，b 贡献 2.00×，c 贡献 2.00×。x、y 和 z 造成了性能回退。")


@pytest.mark.parametrize(("reason", "shown"), [("failed to compile", "编译失败"), ("out of LDS", "out of LDS")])
def test_only_a_readers_own_words_for_a_failure_are_translated(reason, shown):
    with speaking(CHINESE):
        assert say("no_split.baseline_failed", reason=reason).endswith(f"（{shown}）。")


def test_no_peak_keeps_an_english_word_unless_a_file_named_it():
    with speaking(CHINESE):
        labels = "".join(str(peak_label(roof_name(precision))) for precision in PRECISIONS)
        assert not any(map(str.islower, labels))
        assert str(peak_label("Scalar add")) == "Scalar add"


def test_a_slowdown_of_several_times_is_a_percentage():
    with speaking(CHINESE):
        assert [str(slower(math.log(factor))) for factor in (1.51, 2.31)] == ["慢 51%", "慢 131%"]

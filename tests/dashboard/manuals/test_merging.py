import random

from dashboard.manuals.diff import hunks
from dashboard.manuals.merging import has_conflicts, merge

BASE = "# Title\n\nUse block 64. It is the fastest.\n\n先调分块。再调流水。\n"


def merged(ours, theirs, base=BASE):
    return merge(base, ours, theirs, "owner", "teammate")


def test_edits_to_different_lines_are_both_kept():
    assert merged(BASE.replace("Title", "Matmul"), BASE + "More.\n") == BASE.replace("Title", "Matmul") + "More.\n"


def test_edits_to_different_sentences_of_a_paragraph_are_both_kept():
    assert "Use block 128. It is the simplest.\n" in merged(
        BASE.replace("64", "128"), BASE.replace("fastest", "simplest")
    )
    assert "先调并行。再调缓存。\n" in merged(BASE.replace("分块", "并行"), BASE.replace("流水", "缓存"))


def test_the_same_edit_twice_is_made_once():
    assert merged(BASE + "More.\n", BASE + "More.\n") == BASE + "More.\n"


def test_rival_edits_are_both_kept_under_their_writers_names():
    text = merged(BASE.replace("64", "128"), BASE.replace("64", "256"))
    assert "<<<<<<< owner\nUse block 128. It is the fastest.\n======= teammate\nUse block 256." in text
    assert has_conflicts(text)


def test_digits_of_one_figure_are_never_mixed():
    assert has_conflicts(merged("It is 2.25 times.\n", "It is 1.75 times.\n", base="It is 1.25 times.\n"))


def test_deleting_a_line_that_another_edits_is_a_conflict():
    text = merged(BASE.replace("Use block 64. It is the fastest.\n", ""), BASE.replace("64", "256"))
    assert has_conflicts(text) and "Use block 256." in text


def test_no_word_that_either_side_wrote_is_ever_lost():
    chance = random.Random(0)
    base = [f"line {number} of the text\n" if number % 2 else "\n" for number in range(12)]

    def edited(name):
        lines = list(base)
        for step in range(chance.randint(1, 4)):
            at = chance.randrange(len(lines))
            word = f"{name}{step}"
            lines[at : at + 1] = chance.choice([[], [f"{word}\n", lines[at]], [lines[at].replace("the", word)]])
        return "".join(lines)

    for _ in range(500):
        ours, theirs = edited("ours"), edited("theirs")
        written = {word for word in (ours + theirs).split() if word.startswith(("ours", "theirs"))}
        assert written <= set(merged(ours, theirs, "".join(base)).split())


def test_a_diff_marks_the_changed_word_and_names_its_section():
    (hunk,) = hunks("## Why\n\nUse block 64.\n", "## Why\n\nUse block 128.\n")
    marked = [(row.kind, text) for row in hunk.rows for text, changed in row.spans if changed]
    assert (hunk.section, marked) == ("Why", [("removed", "64"), ("added", "128")])

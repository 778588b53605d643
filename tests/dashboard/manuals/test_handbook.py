import pytest
from django.urls import reverse

from attribution.readers.options import ReadOptions
from tests.manuals import approved_manual, log, submit, write


@pytest.fixture
def found(run, owner, teammate, signed_in):
    names = {
        approved_manual(run, owner, teammate, "小通道的卷积要先调分块大小，再开split_k。"): "chinese",
        approved_manual(run, owner, teammate, "Registers spilled on Ｈopper, says the Übersicht."): "english",
    }

    def search(query, user=owner):
        shown = signed_in(user).get(reverse("manuals"), {"q": query}).context
        return sorted(names[one] for one in (shown["page"] if query else (e["revision"] for e in shown["entries"])))

    return search


def test_search_in_both_languages(found):
    for query in ["卷积", "块", "分块大小", "卷积分块", "卷积 split_k", "开SPLIT_K", "分块，matmul"]:
        assert found(query) == ["chinese"], query
    for query in ["spilling register", "HOPPER", "übersicht", '"spills"']:
        assert found(query) == ["english"], query
    for query in ["矩阵", "卷积 hopper", "%", "spl_t_k"]:
        assert found(query) == [], query
    assert found("") == found("matmul h100") == ["chinese", "english"]


def test_only_this_teams_approved_manuals_are_found(found, manual, owner, stranger):
    write(manual, owner, "## Why", "## 卷积")
    submit(manual, owner)
    assert (found("卷积"), found("卷积", stranger)) == (["chinese"], [])


def test_a_hit_shows_the_match_in_its_sentence(found, owner, signed_in):
    assert "小通道的<mark>卷积</mark>要先调" in signed_in(owner).get(reverse("manuals"), {"q": "卷积"}).text


@pytest.mark.parametrize("name", ["manuals", "manuals-all", "inbox"])
def test_more_manuals_take_no_more_queries(name, found, run, owner, teammate, signed_in, django_assert_max_num_queries):
    client = signed_in(owner)
    with django_assert_max_num_queries(20) as before:
        client.get(reverse(name))
    queries = len(before)
    for _ in range(3):
        approved_manual(run, owner, teammate)
    with django_assert_max_num_queries(queries):
        client.get(reverse(name))


def test_spellings_of_one_operator_are_listed_together(make_run, owner, teammate, signed_in):
    for name in ("Conv2D", "gemm", "conv2d"):
        approved_manual(make_run(log(sizes=[256]), read=ReadOptions(operator=name)), owner, teammate)
    page = signed_in(owner).get(reverse("manuals"))
    assert [entry["operator"] for entry in page.context["entries"]] == ["Conv2D", "Conv2D", "gemm"]
    assert page.text.count("<h2>Conv2D</h2>") == 1

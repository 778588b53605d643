import pytest
from django.urls import reverse

from attribution.readers.options import ReadOptions
from dashboard.reports import stored

ROWS = "M,N,K,BLOCK_M,time_us\n1024,1024,1024,32,500\n1024,1024,1024,64,250\n"
H100 = ReadOptions(device="H100 SXM")
HALF = ReadOptions(device="H100 SXM", dtype="fp16")


def detail_of(run, operator=None):
    run.refresh_from_db()
    report = run.current_report
    details = (stored.detail_of(report, result.key) for result in report.workloads.all())
    return next(detail for detail in details if operator in (None, detail.operator))


def question_url(run, operator=None):
    key = detail_of(run, operator).key
    return reverse("roof-fact", args=[run.current_report_id, key])


def with_operators(*names):
    header, *rows = ROWS.splitlines()
    return "\n".join([f"operator,{header}", *(f"{name},{row}" for name in names for row in rows)])


@pytest.fixture
def post(signed_in, owner, run_jobs):
    def answer(url, value):
        response = signed_in(owner).post(url, {"value": value})
        run_jobs()
        return response

    return answer


def test_the_page_asks_for_the_dtype_and_the_answer_gives_the_headroom(make_run, signed_in, owner, post):
    run = make_run(("matmul.csv", ROWS), read=H100)
    url = question_url(run)
    assert url in signed_in(owner).get(run.get_absolute_url(), follow=True).text
    assert "not a data type" in post(url, "numbers").text
    post(url, "bf16")
    assert detail_of(run).why.share_of_roof == pytest.approx(2 * 1024**3 / 250e-6 / 989.5e12)
    post(url, "fp8")  # from a tab that was left open
    assert detail_of(run).dtype == "bf16"


def test_a_batch_goes_to_its_own_operators_files(make_run, post):
    run = make_run(("a.csv", with_operators("bmm")), ("b.csv", with_operators("mm")), read=HALF)
    assert post(question_url(run, "bmm"), "0").status_code == 200
    post(question_url(run, "bmm"), "16")
    assert [detail_of(run, name).why.cost.flops for name in ("bmm", "mm")] == [32 * 1024**3, 2 * 1024**3]


def test_a_batch_is_refused_where_another_operator_would_get_it_too(make_run, post):
    run = make_run(("a.csv", with_operators("bmm", "mm")), read=HALF)
    assert "column called batch" in post(question_url(run, "bmm"), "16").text
    assert detail_of(run, "mm").why.cost.flops == 2 * 1024**3


def test_only_the_teams_editors_answer(make_run, signed_in, teammate, viewer, stranger):
    url = question_url(make_run(("matmul.csv", ROWS), read=H100))
    assert [signed_in(user).get(url).status_code for user in (teammate, viewer, stranger)] == [200, 403, 404]

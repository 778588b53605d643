"""One workload under two spellings, and under the keys of an earlier report."""

from django.urls import reverse

from attribution.readers.options import ReadOptions
from attribution.retrospective.options import RunOptions
from dashboard.knowledge.models import BestKnown
from dashboard.runs.intake import reanalyse
from tests.manuals import BASELINE, TIMES, approved_manual, log


def respelt(times, **options):
    name, text = log(times, **options)
    return name, text.replace("M,N,K,block,stages", "m,n,k,BLOCK,STAGES").replace("matmul,", "MatMul,")


def test_a_run_in_another_case_meets_the_same_shapes(make_run, signed_in, owner):
    operator = make_run(log()).operators.get()
    make_run(respelt(TIMES | {(64, 1): 38}))

    assert [row.best.time for row in BestKnown.objects.order_by("position")] == ["38 µs", "76 µs"]
    page = signed_in(owner).get(reverse("operator", args=[operator.id]), dict.fromkeys(["s0", "s1", "s2"], 256))
    assert "This shape was measured" in page.text


def test_a_run_in_another_case_can_make_a_manual_stale(make_run, owner, teammate):
    revision = approved_manual(make_run(log(), baseline=BASELINE), owner, teammate)

    make_run(respelt(TIMES | {(64, 2): 75}))

    assert revision.is_stale


def test_a_link_follows_its_shape_when_the_run_is_given_a_dtype(make_run, run_jobs, signed_in, owner):
    make_run(respelt(TIMES), read=ReadOptions(dtype="fp16"))
    run = make_run(log())
    links = [run.url_at(result.key) for result in run.current_report.workloads.order_by("position")]

    reanalyse(run, RunOptions(read=ReadOptions(dtype="fp16")))
    run_jobs()

    assert [signed_in(owner).get(link, follow=True).context["detail"].shape["M"] for link in links] == [256, 512]

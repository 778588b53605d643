import html
import re

import pytest
from django.urls import reverse

from attribution.journey.options import JourneyOptions, StepOptions, Target
from dashboard.runs import stored_journey as stored
from dashboard.runs.intake import add_files
from retrotune import cli
from tests.data import PUBLISHED, RECORDED
from tests.traces import Model

RESNET = [*sorted(RECORDED.glob("resnet50-*.gz"))[2:], RECORDED / "resnet50-latency.csv"]
MARKUP = "<script>alert(1)</script>"
HISTORY = ("ci.csv", "".join(f"commit {n},{12 if n >= 30 else 10}\n" for n in range(40)))


def stats(name, *rows):
    return name, "Name,Calls,TotalDurationNs\n" + "".join(f"{kernel},{calls},{ns}\n" for kernel, calls, ns in rows)


UNEQUAL = [stats("before.csv", ("add", 30, 180_000)), stats("after.csv", ("add4", 10, 120_000))]


def text_of(response):
    assert response.status_code == 200
    return response.content.decode()


def filled_in(client, run, **changes):
    """The form as it is shown, but for `changes`: title_1 is the second step's title."""
    page = client.get(reverse("journey-edit", args=[run.id]))
    inputs = [dict(re.findall(r'(\w+)="([^"]*)"', tag)) for tag in re.findall(r"<input[^>]+>", text_of(page))]
    data = {field["name"]: html.unescape(field.get("value", "")) for field in inputs if "name" in field}
    for name, value in changes.items():
        field, _, place = name.rpartition("_")
        among = page.context["files" if field == "step" else "steps"]
        data[among[int(place)].add_prefix(field) if place.isdigit() else name] = value
    return data


def submit(client, run, **changes):
    return client.post(reverse("journey-edit", args=[run.id]), filled_in(client, run, **changes))


def summary_after(run, run_jobs):
    run_jobs()
    run.refresh_from_db()
    return stored.summary_of(run.current_report)


def test_members_see_the_journey_and_strangers_do_not(make_run, signed_in, owner, viewer, stranger):
    url = make_run(*RESNET).current_report.get_absolute_url()
    assert "launches saved: 176" in text_of(signed_in(owner).get(url))
    assert "Edit names" not in text_of(signed_in(viewer).get(url))
    others = ["export.html", "export.md", "steps.csv", "changes.csv"]
    others += [f"journey/{name}.{kind}" for name in ("progress", "parts-0-1", "roofline-1") for kind in ("json", "csv")]
    member, outsider = signed_in(viewer), signed_in(stranger)
    assert {member.get(url + path).status_code for path in others} == {200}
    assert {outsider.get(url + path).status_code for path in ["", *others]} == {404}


def test_each_target_is_met_missed_or_not_measured(make_run, signed_in, teammate):
    targets = [Target("latency_ms", "<=", 80), Target("power_w", "<=", 14), Target("cosine", ">=", 0.99)]
    run = make_run(PUBLISHED / "edge-model-journey.csv", journey=JourneyOptions(targets=targets))
    page = text_of(signed_in(teammate).get(run.current_report.get_absolute_url()))
    states = re.findall(r'class="target"><span\s+class="badge \w+"\s*>([\w ]+)</span> ([^<]+)', page)
    assert states == [("met", "at most 80 ms"), ("missed", "at most 14 W"), ("not measured", "at least 0.99")]


def test_odd_queries_fall_back_and_unknown_charts_are_not_found(make_run, signed_in, owner):
    url, client = make_run(*RESNET).current_report.get_absolute_url(), signed_in(owner)
    assert client.get(url, {"from": "1", "to": "0"}).context["comparison"]["pair"].after == 1
    assert client.get(url, {"from": "-1", "to": "x", "step": "9" * 30, "page": "0"}).context["position"] == 1
    assert "Choose two different steps" in text_of(client.get(url, {"from": "1", "to": "1"}))
    assert {client.get(f"{url}journey/{name}.json").status_code for name in ("parts-1-0", "roofline-7", "other")} == {
        404
    }


def test_a_finished_roofline_alone_is_shown(make_run, signed_in, owner):
    roofline = (
        "memroofs 20\nmem_roof_names 'DRAM'\ncomproofs 1000\ncomp_roof_names 'FMA'\nAI 10\nFLOPS 50\nlabels 'blur'\n"
    )
    run, client = make_run(("roofline_data.txt", roofline)), signed_in(owner)
    url = run.current_report.get_absolute_url()
    for path in ("", "export.html", "export.md"):
        assert "“blur” is memory-bound, at 25% of its roofline limit." in text_of(client.get(url + path))
    assert client.get(f"{url}journey/roofline-0.json").status_code == 200
    assert client.get(reverse("journey-edit", args=[run.id])).status_code == 200
    assert client.post(reverse("manual-draft", args=[run.current_report_id]), follow=True).status_code == 200


def test_a_retrospective_has_no_journey_routes(make_run, signed_in, owner):
    run, client = make_run(PUBLISHED / "synergy.csv"), signed_in(owner)
    assert client.get(run.current_report.get_absolute_url() + "steps.csv").status_code == 404
    assert client.get(reverse("journey-edit", args=[run.id])).status_code == 404


def test_users_text_stays_text(make_run, signed_in, owner):
    files = [stats(name, (MARKUP, 1, time), ("=1+1", 1, 500)) for name, time in (("a.csv", 9000), ("b.csv", 3000))]
    run = make_run(*files, journey=JourneyOptions(steps={"b": StepOptions(MARKUP, MARKUP)}))
    url, client = run.current_report.get_absolute_url(), signed_in(owner)
    for path in (
        url,
        f"{url}export.html",
        f"{url}export.md",
        f"{url}journey/progress.json",
        reverse("journey-edit", args=[run.id]),
    ):
        assert MARKUP not in text_of(client.get(path))
    assert ",'=1+1," in text_of(client.get(f"{url}changes.csv"))


def test_the_form_renames_reorders_and_sets_targets(make_run, signed_in, teammate, run_jobs):
    run = make_run(PUBLISHED / "edge-model-journey.csv")
    changes = {
        "title_0": "Stock",
        "note_0": "as shipped",
        "position_2": "2",
        "cosine_3": "0.995",
        "cosine": "0.99",
        "others": "power < 15 W",
    }
    assert submit(signed_in(teammate), run, **changes).status_code == 302
    summary = summary_after(run, run_jobs)
    assert [step.title for step in summary.steps] == ["Stock", "graph fusion", "FP16", "tiling and double buffering"]
    assert (summary.steps[0].note, [target.met for target in summary.targets]) == ("as shipped", [True, True])
    submit(signed_in(teammate), run)
    assert summary_after(run, run_jobs) == summary


@pytest.mark.parametrize("opened", ["before the change", "while its job waits"])
def test_a_form_from_an_older_page_saves_only_its_own_edits(make_run, signed_in, owner, run_jobs, opened):
    run, client = make_run(("steps.csv", "step,latency_ms\na,9\nb,8\nc,7\n")), signed_in(owner)
    older = filled_in(client, run, power_w="20", note_0="first")
    submit(client, run, position_2="1", title_1="B", latency_ms="10")
    if opened == "while its job waits":
        older = filled_in(client, run, power_w="20", note_1="first")
    client.post(reverse("journey-edit", args=[run.id]), older)
    summary = summary_after(run, run_jobs)
    assert [(step.title, step.note) for step in summary.steps] == [("c", ""), ("a", "first"), ("B", "")]
    assert [(target.name, target.limit) for target in summary.targets] == [("latency_ms", 10), ("power_w", 20)]


def test_an_emptied_field_takes_back_what_was_typed(make_run, signed_in, owner, run_jobs):
    run, client = make_run(("steps.csv", "step,latency_ms\na,9\nb,8\n")), signed_in(owner)
    submit(client, run, latency_ms_1="4", latency_ms="10", fail_over="5", others="cosine >= 99%")
    submit(client, run, latency_ms_1="", latency_ms="", fail_over="")
    summary = summary_after(run, run_jobs)
    assert (summary.steps[1].step_us, [target.name for target in summary.targets], summary.gate) == (
        8000,
        ["cosine"],
        None,
    )


def test_a_cosine_meets_a_target_in_percent(make_run, signed_in, owner, run_jobs):
    run = make_run(("cos.csv", "step,latency_ms,cosine\nstock,142,1\nINT8,70,0.998\n"))
    submit(signed_in(owner), run, others="cosine >= 99%")
    assert [target.met for target in summary_after(run, run_jobs).targets] == [True]


def test_a_last_step_with_no_time_shows_its_own_readings_and_can_be_given_one(make_run, signed_in, owner, run_jobs):
    run = make_run(("unf.csv", "step,latency_ms,power_w\nstock,142,20\nFP16,75,14\nINT8,,12\n"))
    client = signed_in(owner)
    page = client.get(run.current_report.get_absolute_url())
    assert [gauge["value"] for gauge in page.context["gauges"][:2]] == ["", "12 W"]
    assert [row["step"].title for row in page.context["step_rows"]] == ["stock", "FP16", "INT8"]
    submit(client, run, latency_ms_2="60")
    summary = summary_after(run, run_jobs)
    assert ([step.step_us for step in summary.steps], summary.findings) == ([142_000, 75_000, 60_000], [])


def test_choosing_a_later_from_and_then_a_later_to_compares_those_two(make_run, signed_in, owner):
    run = make_run(*(stats(f"{number}.csv", ("k", 1, 9000 - 1000 * number)) for number in range(4)))
    url, client = run.current_report.get_absolute_url(), signed_in(owner)
    chosen = re.findall(r'value="(\d)" selected', text_of(client.get(url, {"from": 2, "to": 1})))
    pair = client.get(url, {"from": chosen[0], "to": 3}).context["comparison"]["pair"]
    assert (pair.before, pair.after) == (2, 3)


def test_a_fusion_is_credited_only_with_what_its_own_step_saved(make_run, signed_in, owner):
    run = make_run(RECORDED / "resnet50-1-fp32.pt.trace.json.gz", *RESNET)
    page = text_of(signed_in(owner).get(run.current_report.get_absolute_url()))
    assert set(re.findall(r"(?:which saves|fusing [^<]*,) ([\d.]+ [µm]s)", page)) == {"990 µs"}


def test_the_page_shows_every_rank_and_an_undecided_gate(make_run, signed_in, owner):
    sides = {"a": [1, 1, 1], "b": [1, 1.5, 1]}
    files = [
        (f"{side}/rank{rank}.json", text)
        for side, slowness in sides.items()
        for rank, text in enumerate(Model(0).cluster(slowness))
    ]
    page = signed_in(owner).get(make_run(*files).current_report.get_absolute_url())
    assert [row["times"].waiting_us > 1000 for row in page.context["alone"]["ranks"]] == [True, False, True]
    assert "On rank 1" in text_of(page)
    run = make_run(("l.csv", "a,100\nb,102\n"), journey=JourneyOptions(fail_over=0.01))
    for path in ("", "export.md"):
        assert "Gate undecided" in text_of(signed_in(owner).get(run.current_report.get_absolute_url() + path))


def test_a_mistake_in_the_form_changes_nothing(make_run, signed_in, owner):
    run = make_run(PUBLISHED / "edge-model-journey.csv")
    assert "Cannot read the target" in text_of(submit(signed_in(owner), run, others="fast", title_0="Stock"))
    assert type(run).objects.get().revision == run.revision


def test_only_editors_change_a_journey(make_run, signed_in, viewer, stranger):
    run = make_run(HISTORY)
    urls = [reverse("journey-edit", args=[run.id]), reverse("journey-compare", args=[run.current_report_id])]
    assert [signed_in(user).post(url).status_code for user in (viewer, stranger) for url in urls] == [
        403,
        403,
        404,
        404,
    ]


def test_the_question_about_iterations_is_answered_in_the_form(make_run, signed_in, owner, run_jobs):
    run, client = make_run(*UNEQUAL), signed_in(owner)
    assert run.current_report is None
    page = text_of(client.get(reverse("journey-edit", args=[run.id])))
    assert "How many iterations does each step hold?" in page
    assert "30 launches" in page
    assert page.count('name="iterations"') == 1
    submit(client, run, iterations="10")
    assert sorted((step.kernel_us, step.launches) for step in summary_after(run, run_jobs).steps) == [(12, 1), (18, 3)]


def test_a_stray_file_is_given_to_a_step(make_run, signed_in, owner, run_jobs):
    run, client = make_run(*RESNET, RECORDED / "ceilings.nvidia-smi.csv"), signed_in(owner)
    paths = [form.path for form in client.get(reverse("journey-edit", args=[run.id])).context["files"]]
    submit(client, run, **{f"step_{paths.index('ceilings.nvidia-smi.csv')}": "resnet50-4-fused"})
    assert summary_after(run, run_jobs).steps[-1].readings["peak_power_w"] == 493.3


def test_a_history_marks_its_regression_and_compares_other_pairs_in_a_job(make_run, signed_in, owner, run_jobs):
    run, client = make_run(HISTORY), signed_in(owner)
    url = run.current_report.get_absolute_url()
    assert re.findall(r",(commit \d+),[\d.]+,true", text_of(client.get(f"{url}journey/progress.csv"))) == ["commit 30"]
    assert client.get(f"{url}journey/progress.json").status_code == 200
    assert "Compare these two" in text_of(client.get(url, {"from": 3, "to": 35}))
    asked = client.post(reverse("journey-compare", args=[run.current_report_id]), {"from": 3, "to": 35})
    run_jobs()
    assert "commit 35 is 20% slower than commit 3" in text_of(client.get(asked.url, follow=True))


def test_a_new_report_shares_the_files_of_steps_that_did_not_change(make_run, run_jobs):
    from django.core.files.uploadedfile import SimpleUploadedFile

    run = make_run(stats("a.csv", ("k", 1, 9000)), stats("b.csv", ("k", 1, 8000)))
    earlier = run.current_report.folder / "details/compare-0-1.json"
    add_files(run, [("c.csv", SimpleUploadedFile("c", stats("c.csv", ("k", 1, 7000))[1].encode()))])
    summary_after(run, run_jobs)
    assert earlier.samefile(run.current_report.folder / "details/compare-0-1.json")


def test_an_operator_links_to_the_teams_runs_of_it(make_run, signed_in, owner):
    from attribution.readers.options import ReadOptions

    make_run(PUBLISHED / "synergy.csv", read=ReadOptions(operator="conv2d"))
    page = text_of(signed_in(owner).get(make_run(RESNET[1]).current_report.get_absolute_url()))
    assert re.findall(r'(\w+)\s+<a\s[^>]*href="/\?operator=conv2d"', page) == ["convolution"]


@pytest.mark.parametrize("steps", [RESNET[1:2], RESNET[:2]])
def test_the_command_line_writes_the_page_as_one_file(steps, tmp_path):
    assert cli.run(["compare", *map(str, steps), "--html", str(tmp_path / "journey.html")]) == 0
    page = (tmp_path / "journey.html").read_text()
    assert "What to tune first" in page
    assert not re.search(r'<(script|link)[^>]+(src|href)="(?!data:)', page.partition("</title>")[2][:2000])


@pytest.mark.parametrize(("kernel", "unfolds"), [("add", False), ("void ops::add<float>(int)", True)])
def test_a_row_unfolds_only_where_its_kernel_has_a_longer_name(make_run, signed_in, owner, kernel, unfolds):
    run = make_run(stats("1.csv", (kernel, 10, 180_000)), stats("2.csv", (kernel, 10, 120_000)))
    assert ('class="kernels"' in text_of(signed_in(owner).get(run.current_report.get_absolute_url()))) == unfolds

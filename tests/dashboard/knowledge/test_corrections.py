"""Operators, devices and runs, after a correction or a removal."""

import io
import json
import zipfile
from uuid import uuid4

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from attribution.readers.options import ReadOptions
from dashboard.catalog.models import Device
from dashboard.jobs.models import Job
from dashboard.knowledge.models import Knowledge
from dashboard.runs.analysis import analyse_run
from dashboard.runs.deletion import delete_run
from dashboard.runs.intake import add_files
from dashboard.runs.models import Run, Upload
from dashboard.runs.stored_details import decoded
from tests.data import LATER_RUNS, RECORDED, recorded_shapes
from tests.manuals import BASELINE, log

FIGURES = {"family": "other", "basis": "stated", "gflops_fp16": 100, "gb_per_s_DRAM": 900}
CONV_BASELINE = {"block_m": 32, "block_n": 16, "block_k": 32, "split_k": False, "num_warps": 4, "num_stages": 1}


def pages():
    return sorted(Knowledge.objects.values_list("device", "shape_count", "run_count"))


def details(run):
    run.refresh_from_db()
    return list(decoded(run.current_report.workloads.order_by("position")))


def test_profiles_name_a_logs_device_and_stay_with_what_they_profiled(make_run, client, run_jobs, owner):
    def counters():
        run_jobs()
        [why] = [detail.why for detail in details(run) if detail.shape["C"] == 512]
        return why.before, why.after

    profiles = {role: RECORDED / f"conv2d-4-{role}.ncu-raw.csv" for role in ("before", "after")}
    run = make_run(
        recorded_shapes("conv2d.csv", "1,512,7,7,", "1,3,512,512,"), *profiles.values(), baseline=CONV_BASELINE
    )
    [key] = [detail.key for detail in details(run) if detail.shape["C"] == 512]
    for role, path in profiles.items():
        client.post(reverse("run-file", args=[run.files.get(path=path.name).id]), {"role": role, "workload": key})
    before, after = counters()
    assert before and after and pages() == [("NVIDIA H100 SXM", 2, 1)]
    assert Knowledge.objects.get().guides.get().record.shape_count == 2

    other = make_run(LATER_RUNS / "good.csv")
    assert pages() == [("", 1, 1), ("NVIDIA H100 SXM", 2, 1)]
    delete_run(other, owner)
    assert counters() == (before, after) and pages() == [("NVIDIA H100 SXM", 2, 1)]

    [old_best] = [detail.best.params for detail in details(run) if detail.key == key]
    add_files(run, [("newbest.csv", SimpleUploadedFile("upload", (LATER_RUNS / "newbest.csv").read_bytes()))])
    assert counters() == (before, None)
    client.post(reverse("run-baseline", args=[run.id]), {"baseline": json.dumps(old_best)})
    assert counters() == (after, None)
    assert "block_m=32, block_n=16" in client.get(reverse("run-files", args=[run.id])).text


def test_a_run_with_no_files_has_no_report_and_is_not_counted(make_run, client, run_jobs):
    run = make_run(log(), baseline=BASELINE)
    client.post(reverse("run-file-remove", args=[run.files.get().id]))
    run_jobs()
    run.refresh_from_db()
    assert (run.current_report, run.reports.count(), pages()) == (None, 1, [])
    listed = client.get(reverse("runs"))
    assert "2.50×" not in listed.text and not listed.context["operators"]


def test_a_run_whose_last_change_gave_no_report_counts_again_once_it_is_put_right(make_run, client, run_jobs):
    run = make_run(log())
    url = reverse("run-baseline", args=[run.id])
    client.post(url, {"baseline": '{"block": 7, "stages": 1}'})
    run_jobs()
    assert (pages(), client.get(url).status_code) == ([], 200)
    client.post(url, {"baseline": "{}"})
    run_jobs()
    assert pages() == [("NVIDIA H100 SXM", 2, 1)]


def test_an_archive_takes_its_members_with_it(make_run, client, run_jobs):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("deep/matmul.csv", log(sizes=[1024])[1])
    run = make_run(("logs.zip", packed.getvalue()), log(name="logs.zip.csv"))
    assert pages() == [("NVIDIA H100 SXM", 3, 1)]
    client.post(reverse("run-file-remove", args=[run.files.get(path="logs.zip").id]))
    run_jobs()
    assert (run.files.get().path, Upload.objects.count(), pages()) == ("logs.zip.csv", 1, [("NVIDIA H100 SXM", 2, 1)])


def test_a_renamed_device_keeps_its_runs(make_run, client, run_jobs):
    client.post(reverse("device-add"), FIGURES | {"name": "Lab"})
    run = make_run(log(device="Lab"))
    client.post(reverse("device-edit", args=[Device.objects.get().id]), FIGURES | {"name": "Bench"})
    run_jobs()
    assert (details(run)[0].why.device, bool(details(run)[0].why.roofs), pages()) == ("Bench", True, [("Bench", 2, 1)])


def test_it_is_takes_a_second_spelling(make_run, client, run_jobs):
    for name in ("H100 node 1", "H100 node 2"):
        make_run(log(device=name))
        page = client.get(reverse("device-add"), {"like": "NVIDIA H100 SXM", "name": name}, follow=True)
        filled = {field.name: field.value() or "" for field in page.context["form"]}
        assert client.post(page.wsgi_request.get_full_path(), filled).status_code == 302
    run_jobs()
    assert (Device.objects.count(), pages()) == (1, [("NVIDIA H100 SXM", 2, 2)])


def test_a_device_that_changes_during_an_analysis_still_reaches_the_run(make_run, client, run_jobs):
    run = make_run(log(device="Lab"))
    job = Job.objects.get(kind="analyse_run")
    Run.objects.filter(id=run.id).update(revision=2, devices="")  # as before its first report
    commit = analyse_run(
        Job(id=uuid4(), team=run.team, kind=job.kind, subject=run.id, created=job.created), lambda *_: None
    )
    client.post(reverse("device-add"), FIGURES | {"name": "Lab"})
    commit()
    run_jobs()
    assert details(run)[0].why.device == "Lab"


def test_a_merged_operators_runs_get_its_formulas_and_baseline(make_run, client, run_jobs):
    first, second = (make_run(log(), read=ReadOptions(operator=name)) for name in ("mine", "theirs"))
    target = first.operators.get()
    client.post(reverse("operator-hardware", args=[target.id]), {"flops": "7 * M", "bytes": "2 * M"})
    client.post(reverse("run-baseline", args=[first.id]), {"baseline": json.dumps(BASELINE), "remember": "on"})
    client.post(reverse("operator-merge", args=[second.operators.get().id]), {"into": target.id})
    run_jobs()
    assert (details(second)[0].why.cost.flops, details(second)[0].speedup) == (7 * 256, 2.5)


def test_search_finds_a_device_by_the_name_that_it_reports(make_run, client):
    make_run(log())
    assert len(client.get(reverse("operators"), {"q": "matmul on NVIDIA H100 80GB HBM3"}).context["page"]) == 1


def test_the_baseline_tab_shows_a_marked_or_saved_baseline(make_run, client, run_jobs):
    def shown(run):
        page = client.get(reverse("run-baseline", args=[run.id]))
        return [field.initial for field in page.context["form"]], page.text

    values, text = shown(make_run(("a.csv", "block,stages,baseline,time_us\n32,1,0,9\n64,1,1,7\n64,2,0,5\n32,2,0,8\n")))
    assert values == ["64", "1"] and "the baseline below, which the log marks" in text
    run = make_run(log())
    client.post(reverse("operator-settings", args=[run.operators.get().id]), {"baseline": "block=32, stages=2"})
    run_jobs()
    values, text = shown(run)
    assert values == ["32", "2"] and "which is saved for matmul" in " ".join(text.split())

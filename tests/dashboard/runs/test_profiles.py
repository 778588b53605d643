"""Attaching several profiles at once."""

import pytest

from dashboard.runs.loose_profiles import loose_profiles
from dashboard.runs.options import answers_of
from tests.data import RECORDED, corpus
from tests.reader_fixtures import FOLDER

BASELINE = {"block_m": 32, "block_n": 16, "block_k": 32, "split_k": False, "num_warps": 4, "num_stages": 1}


@pytest.fixture
def run(make_run):
    header, *rows = (RECORDED / "conv2d.csv").read_text().splitlines()
    one_shape = "\n".join([header, *(row for row in rows if row.startswith("1,3,512,512,"))])
    return make_run(("conv2d.csv", one_shape), *sorted(RECORDED.glob("conv2d-0-*")), baseline=BASELINE)


def suggested(run):
    return {f"role-{profile.files[0].id}": profile.suggested_role for profile in loose_profiles(run)}


def test_the_fullest_export_of_each_capture_is_offered_and_attached(run, owner, signed_in, run_jobs):
    assert {profile.name: profile.suggested_role for profile in loose_profiles(run)} == {
        "conv2d-0-after.ncu-raw.csv": "after",
        "conv2d-0-before.ncu-raw.csv": "before",
        "conv2d-0-mixes.ncu-raw.csv": "table",
    }
    client = signed_in(owner)
    assert "3 profiles are not used yet" in client.get(run.get_absolute_url(), follow=True).text
    answer = {"workload": run.current_report.workloads.get().key, **suggested(run)}
    landing = client.post(f"/runs/{run.id}/profiles/", answer).url
    run_jobs()
    page = client.get(landing, follow=True).text
    assert "What each change did in the hardware" in page
    assert "not used yet" not in page


def test_nothing_is_attached_without_a_shape_or_with_two_baselines(run, owner, signed_in):
    url, client = f"/runs/{run.id}/profiles/", signed_in(owner)
    assert "Say which shape was profiled" in client.post(url, suggested(run)).text
    twice = {"workload": run.current_report.workloads.get().key, **dict.fromkeys(suggested(run), "before")}
    assert "one baseline and one best" in client.post(url, twice).text
    assert not any(answers_of(file).attach for file in run.files.all())


def test_an_msprof_folder_is_attached_through_any_of_its_files(make_run, owner, signed_in, run_jobs):
    parts = [
        (f"capture/{path.name}", path.read_text()) for path in corpus("ascend/msprof_op/attn_bwd_before").iterdir()
    ]
    run = make_run(("log.csv", "block,time_us\n1,90\n2,40\n"), *parts, baseline={"block": 1})
    assert [profile.name for profile in loose_profiles(run)] == ["capture"]
    client, part = signed_in(owner), run.files.get(path="capture/Memory.csv")
    client.post(f"/runs/files/{part.id}/", {"role": "before", "workload": run.current_report.workloads.get().key})
    run_jobs()
    assert "Baseline, partly bound by" in client.get(run.get_absolute_url(), follow=True).text


def test_the_files_of_an_amd_capture_are_offered_and_attached_as_one(make_run, owner, signed_in, run_jobs):
    parts = [(f"before/{path.name}", path.read_text()) for path in FOLDER.glob("rocprofv3-*/41_*")]
    run = make_run(
        ("matmul.csv", "M,N,K,block_m,time_us\n8000,8000,8000,1,1000\n8000,8000,8000,2,900\n"),
        *parts,
        baseline={"block_m": 1},
    )
    assert [(profile.name, profile.suggested_role) for profile in loose_profiles(run)] == [("before/41", "before")]
    client, answer = signed_in(owner), {"workload": run.current_report.workloads.get().key, **suggested(run)}
    client.post(f"/runs/{run.id}/profiles/", answer)
    run_jobs()
    page = client.get(run.get_absolute_url(), follow=True).text
    assert "matrix unit is at 90% of its peak" in page
    assert "AMD Instinct MI300X" in page
    assert "rocprof-compute profile" in page


def test_the_passes_of_an_amd_workload_are_one_step(make_run, owner, signed_in):
    text = (FOLDER / "rocprof-compute-pmc/pmc_perf.csv").read_text()
    run = make_run(("copy/pmc_perf.csv", text), ("copy/SQ_LEVEL_WAVES.csv", text + "\n"))
    page = signed_in(owner).get(f"/runs/{run.id}/steps/")
    assert [step.name for step in page.context["steps"]] == ["copy"]

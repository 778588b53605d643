import json
import os

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models.functions import Length

from attribution.records.column import ABSENT, Column
from attribution.records.store import load_columns, load_trials, save_columns
from dashboard.jobs import queue
from dashboard.runs import analysis
from dashboard.runs.deletion import delete_run
from dashboard.runs.intake import create_run, reanalyse
from dashboard.runs.models import Report
from dashboard.runs.shared_files import share_files
from dashboard.runs.stored_details import decoded, detail_in, details_by_id

ROWS = [f"{size},{block},{size * time}" for size in range(101, 120) for block, time in ((16, 3), (32, 1))]
LOG = ("log.csv", "\n".join(["M,block_m,time_us", *ROWS]))


def test_every_shape_of_a_compressed_report_reads_back_in_any_order(make_run):
    results = make_run(LOG).current_report.workloads
    assert not results.exclude(detail="").exists()
    assert [one.best.time_us for one in decoded(results.order_by("-position"))] == list(range(119, 100, -1))
    ids = [results.get(position=position).id for position in (18, 0, 15, 16)]
    assert [one.shape["M"] for one in details_by_id(ids)] == [119, 101, 116, 117]
    assert json.dumps(detail_in(results.get(position=17)).shape) == '{"M": 118}'


def test_reports_share_their_trials_and_outlive_each_other(make_run, run_jobs):
    run = make_run(LOG)
    first = run.current_report.folder
    reanalyse(run)
    run_jobs()
    run.refresh_from_db()
    second = run.current_report.folder
    shared = [path for path in (first / "trials").iterdir() if path.samefile(second / "trials" / path.name)]
    assert first != second and len(shared) == len(list((second / "trials").iterdir()))
    for path in shared:
        path.unlink()
    assert load_trials(second / "trials").time_us[:2].tolist() == [303, 101]


@pytest.mark.parametrize("ending", ["cancelled", "deleted"])
def test_a_job_that_is_stopped_at_the_last_moment_leaves_no_trials_on_disk(team, run_jobs, monkeypatch, ending):
    run = create_run(team, None, [(LOG[0], SimpleUploadedFile(LOG[0], LOG[1].encode()))])
    written = []

    def stop(folder, earlier):
        written.extend(folder.rglob("*.npy"))
        queue.cancel(queue.latest_job(run.id)) if ending == "cancelled" else delete_run(run, None)

    monkeypatch.setattr(analysis, "share_files", stop)
    run_jobs()
    assert written and not Report.objects.exists()
    assert not any(path.exists() for path in written)


@pytest.mark.parametrize("has_links", [True, False])
def test_only_equal_files_are_linked(tmp_path, monkeypatch, has_links):
    def refuse(*_):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr("pathlib.Path.hardlink_to", refuse)
    contents = {"old/a.npy": "12", "new/a.npy": "13", "new/b.npy": "12"}
    for name, text in contents.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        os.utime(tmp_path / name, (0, 0))
    share_files(tmp_path / "new", [tmp_path / "old", tmp_path / "gone"])
    assert {name: (tmp_path / name).read_text() for name in contents} == contents
    assert (tmp_path / "new/b.npy").samefile(tmp_path / "old/a.npy") == has_links


@pytest.mark.parametrize("levels", [1, 128, 129, 32_769])
def test_codes_keep_their_values_when_they_are_narrowed(tmp_path, levels):
    codes = np.array([ABSENT, 0, levels - 1], dtype=np.int32)
    save_columns({"one": Column(codes, tuple(range(levels)))}, tmp_path)
    loaded = load_columns(tmp_path)["one"].codes
    assert (loaded.tolist(), loaded.dtype) == (codes.tolist(), np.int32)


def test_long_guides_are_compressed_and_read_back_whole(make_run):
    make_run(LOG)
    guides = json.dumps(["卷积"] * 20_000, ensure_ascii=False)
    Report.objects.update(guides=guides)
    assert Report.objects.get().guides == guides
    assert Report.objects.values_list(Length("guides"), flat=True).get() < 1000

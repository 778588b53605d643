import math
import os
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from tests.analysis import CONV_BASELINE, analyze, assignments, call, codes, gains, grid, log_text
from tests.data import PUBLISHED, RECORDED, ROOT
from tests.live import wait_for_charts

HOSTILE = "</script><b>x|*y*\x1bc"  # it resets a terminal, and is no colour that a reader would remove
FIRST_SHAPE = ["--baseline", assignments(CONV_BASELINE), "--for", "C=3,H=512"]


def hostile_log():
    rows = grid(["block", "warps"], lambda moved: 90 / (1 + len(moved)), operator=HOSTILE)
    return [row | {"block": HOSTILE if row["block"] == 2 else "plain"} for row in rows]


def test_the_json_has_the_contracts_fields():
    (workload,) = analyze(PUBLISHED / "synergy.csv")["workloads"]
    names = "operator shape dtype device baseline best speedup verdict contributions interactions next_experiments"
    assert {*names.split(), "counter_effects", "roofline"} <= set(workload)
    assert {"params", "log_gain", "low", "high", "alone", "revert_cost", "basis"} <= set(workload["contributions"][0])


def test_the_summary_leads_with_the_answer():
    _, out, _ = call(PUBLISHED / "ascend-conv2d.csv")
    assert out.startswith("3.06× faster")
    assert "block_m 32 → 64" in out


def test_a_shape_that_is_not_in_the_log_is_refused_with_some_that_are():
    status, _, errors = call(RECORDED / "conv2d.csv", "--for", "C=5")
    assert status == 2
    assert "conv2d.csv: no shape has C=5" in errors
    assert "C=3 H=512" in errors


def test_counters_attach_to_the_chosen_shape():
    mixes = RECORDED / "conv2d-0-mixes"
    attached = ["--counters", f"{mixes}.ncu-raw.csv", "--configs", f"{mixes}.config.csv"]
    (workload,) = analyze(RECORDED / "conv2d.csv", *FIRST_SHAPE, *attached)["workloads"]
    changes = {one["params"][0]: one["log_change"] for one in workload["counter_effects"] if one["counter"] == "blocks"}
    # The tile grows from 32 x 16 to 128 x 64, and nothing else changes the number of blocks.
    assert (changes["block_m"], changes["block_n"]) == pytest.approx((-math.log(4), -math.log(4)))


def test_a_log_in_which_everything_failed_has_no_best():
    report = analyze(grid(["block", "warps"], lambda moved: math.nan))
    assert report["workloads"][0]["best"] is None
    assert "all_failed" in codes(report)


def test_an_export_never_replaces_its_log(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text(text := log_text(hostile_log()))
    assert call(log, "--markdown", log)[0] == 2
    assert log.read_text() == text


def test_text_from_the_log_stays_text_in_the_terminal_and_in_markdown(tmp_path):
    _, out, _ = call(hostile_log(), "--baseline", "block=plain,warps=1", "--markdown", tmp_path / "out.md")
    html = MarkdownIt("commonmark").enable("table").render((tmp_path / "out.md").read_text())
    assert "\x1b" not in out
    assert "<td>block plain → &lt;/script&gt;&lt;b&gt;x|*y* c</td>" in html
    assert "<b>" not in html


def test_the_html_file_needs_no_data_folder_and_draws_with_the_network_off(tmp_path, new_page):
    (tmp_path / "log.csv").write_text(log_text(hostile_log()))
    command = ["-m", "retrotune", "analyze", tmp_path / "log.csv"]
    command += ["--baseline", "block=plain,warps=1", "--html", tmp_path / "out.html"]
    environment = os.environ | {"RETROTUNE_DATA": str(tmp_path / "data")}
    subprocess.run([sys.executable, *command], cwd=ROOT, env=environment, check=True, capture_output=True)
    page = new_page(offline=True)
    page.goto((tmp_path / "out.html").as_uri())
    assert wait_for_charts(page) == 5
    assert "</script><b>x" in page.inner_text(".eyebrow")
    assert not (tmp_path / "data").exists()


def test_a_column_that_the_baseline_names_is_a_parameter_wherever_it_stands():
    rows = [row | {"lanes": 8 * row["block"]} for row in grid(["block", "warps"], lambda moved: 90 / 2 ** len(moved))]
    (workload,) = analyze(rows, "--baseline", "block=1,warps=1,lanes=8")["workloads"]
    assert gains(workload) == pytest.approx({"block+lanes": math.log(2), "warps": math.log(2)})


def test_a_shape_without_the_baseline_is_reported_alike_with_and_without_for():
    rows = grid(["block", "warps"], lambda moved: 90 / (1 + len(moved)), M=64)
    rows += grid(["block", "warps"], lambda moved: 200 / len(moved) if moved else None, M=128)
    chosen = analyze(rows, "--baseline", "block=1,warps=1", "--for", "M=128")
    assert chosen["workloads"] == analyze(rows, "--baseline", "block=1,warps=1")["workloads"][1:]
    assert "baseline_not_run" in codes(chosen)


def test_a_profile_among_the_logs_is_not_dropped_in_silence():
    status, _, errors = call(PUBLISHED / "synergy.csv", RECORDED / "matmul-0-after.ncu.txt", "--json")
    assert status == 0
    assert "Left out matmul-0-after.ncu.txt" in errors


def test_one_gain_among_many_shapes_of_noise_does_not_lead_the_run():
    rows = [row for size in range(1, 10) for row in grid(["block"], lambda moved: 100 - len(moved), M=size)]
    rows += grid(["block"], lambda moved: 100 - 50 * len(moved), M=10)
    headline = analyze(rows, "--baseline", "block=1")["headline"]
    assert headline == "Perhaps 1.08× faster over 10 shapes: on 9 of them the gain may be noise."

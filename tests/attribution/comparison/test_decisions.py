"""Keep or retune, and the gate."""

import io
import json
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import retrotune
from retrotune import cli
from tests.data import RECORDED
from tests.two_runs import SPACE, WINNER, at, failing, saved, slowed, sweep, triton_upgrade


def test_the_shapes_to_retune_lead():
    sizes = (256, 512, 1024)
    new = slowed(slowed(sweep(1, sizes), 1.3, "M == 512 and num_warps == 8"), 1.13, "M == 256 and num_warps == 8")
    result = retrotune.compare(sweep(0, sizes), new)
    assert list(zip(result.shapes.M, result.shapes.decision, strict=True)) == [
        (512, "retune"),
        (256, "keep"),
        (1024, "keep"),
    ]
    assert list(result.shapes.keeping_loss) == pytest.approx([1.3 / 1.1 - 1, 1.13 / 1.1 - 1, 0], abs=0.015)
    assert result.headline.startswith("Retune 1 of 3 shapes. The worst case is M=512")
    assert list(result.moved.M) == [512, 256]


def test_a_loss_that_noise_could_explain_asks_for_both_winners():
    steady = slowed(sweep(1), 1.19, "num_warps == 8")
    noisy = steady.assign(time_us_1=steady.time_us * 0.92, time_us_2=steady.time_us, time_us_3=steady.time_us * 1.08)
    assert retrotune.compare(sweep(), steady).decision == "retune"
    [found] = retrotune.compare(sweep(), noisy).workloads
    assert found.keeping_loss > 0.05
    assert (found.decision, found.next_experiments) == ("unsure", [WINNER, found.new_best.params])


def test_without_repeats_the_scatter_between_the_runs_is_the_noise():
    log, rng = pd.read_csv(RECORDED / "conv2d-rerun.csv").iloc[:, :14], np.random.default_rng(0)
    runs = [log.assign(time_us=log.time_us * rng.lognormal(0, 0.09, len(log))) for _ in range(7)]
    results = [retrotune.compare(old, new) for old, new in pairwise(runs)]
    assert max(result.workloads[0].keeping_loss for result in results) > 0.2
    assert {result.decision for result in results} <= {"keep", "unsure"}
    assert {finding.code for result in results for finding in result.findings} == {"wide_scatter"}


def test_a_winner_that_was_not_run_again_is_estimated_from_the_others():
    [found] = retrotune.compare(sweep(), slowed(sweep(1), 1.5, "num_warps == 8").query(f"not ({at(WINNER)})")).workloads
    assert (found.decision, found.keeping_loss, found.next_experiments[0]) == ("retune", None, WINNER)
    assert found.keeping_estimate.low < 1.5 / 1.1 - 1 < found.keeping_estimate.high
    [found] = retrotune.compare(sweep(), sweep(1).query("num_warps != 8")).workloads
    assert (found.decision, found.keeping_estimate) == ("unsure", None)


def test_a_slower_winner_alone_says_nothing_of_the_others():
    rerun = sweep(1).query(at(WINNER))
    options = {"params": list(SPACE)}
    assert retrotune.compare(sweep(), rerun, **options).decision == "keep"
    assert retrotune.compare(sweep(), slowed(rerun, 1.3), **options).decision == "unsure"


def test_a_search_that_left_out_the_new_winner_is_not_believed():
    new = slowed(sweep(1), 1.3, "num_warps == 8").query("not (num_warps == 4 and block_m == 128 and block_n == 64)")
    [found] = retrotune.compare(sweep(), new).workloads
    assert (found.decision, found.keeping_loss) == ("unsure", 0)
    assert WINNER | {"num_warps": 4} in found.next_experiments


def test_sparse_logs_get_estimates_and_the_runs_that_settle_them():
    whole_old, whole_new = triton_upgrade().values()
    old = whole_old.sample(80, random_state=0)
    new = whole_new.drop(old.index).sample(80, random_state=1)
    result = retrotune.compare(old, new)
    [found] = result.workloads
    assert (found.shared, found.keeping_loss, found.shift_basis) == (0, None, "estimated")
    assert [(move.name, move.basis) for move in found.moved] == [("num_warps=8", "estimated")]
    assert "an estimated" in result.headline
    sheet = pd.read_csv(io.StringIO(result.to_run_sheet())).drop(columns=["status", "time_us"])
    filled = sheet.merge(whole_new)[[*sheet.columns, "status", "time_us"]]
    [found] = retrotune.compare(old, pd.concat([new, whole_new.merge(filled[list(new.columns[:10])])])).workloads
    assert [(move.name, move.basis) for move in found.moved] == [("num_warps=8", "measured")]
    assert found.keeping_loss is not None


def test_a_new_parameter_leaves_the_old_winner_untimed():
    new = pd.concat([sweep(seed).assign(waves_per_eu=seed) for seed in (1, 2)])
    result = retrotune.compare(sweep(), new)
    assert (result.decision, result.findings[0].code) == ("unsure", "different_space")


def test_files_of_winners_alone(tmp_path):
    def winners(warps):
        return json.dumps({str(m): {"BLOCK_SIZE_M": 16, "num_warps": own} for m, own in ((1, 4), (64, warps))})

    for name, warps in (("old", 4), ("new", 8)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "E=8,N=1792.json").write_text(winners(warps))
    result = retrotune.compare(tmp_path / "old", tmp_path / "new", fail_over="5%")
    assert ([one.decision for one in result.workloads], result.passed) == (["unsure", "keep"], False)
    assert result.workloads[0].new_best.time_us is None
    assert "BLOCK_SIZE_M" in result.to_html()
    assert retrotune.compare(*[RECORDED / "tunableop_results0.csv"] * 2, fail_over="5%").passed


@pytest.mark.parametrize(
    ("new", "limit", "status", "said"),
    [
        (slowed(sweep(1), 1.3, "num_warps == 8"), "15%", 0, "Gate passed"),
        (slowed(sweep(1), 1.3, "num_warps == 8"), "5%", 1, "Gate failed"),
        (slowed(sweep(1), 1.02), "1%", 1, "noise could explain"),
        (failing(sweep(1), "M == 512"), "5%", 1, "Nothing runs any more"),
        (slowed(sweep(1), 1.2 / 1000), "5%", 1, "in the units that they name"),
    ],
)
def test_the_gate_is_on_the_best_time(tmp_path, capsys, new, limit, status, said):
    logs = saved(tmp_path, {"old.csv": sweep(), "new.csv": new})
    assert cli.run(["compare", *map(str, logs), "--fail-over", limit, "--markdown", str(tmp_path / "out.md")]) == status
    assert said in " ".join(capsys.readouterr().out.split())
    assert said in (tmp_path / "out.md").read_text()


def test_a_shape_that_the_new_log_lacks_passes_only_on_request(tmp_path, capsys):
    old = failing(sweep(0, (128, 256, 512)), "M == 128")
    command = ["compare", *map(str, saved(tmp_path, {"old.csv": old, "new.csv": sweep(1)})), "--fail-over", "5%"]
    assert cli.run(command) == 1
    assert "The new run lacks the shape M=256." in " ".join(capsys.readouterr().out.split())
    assert cli.run([*command, "--only-shared"]) == 0
    assert retrotune.compare(old, sweep(1, (256, 512)), fail_over="5%").passed


def test_options_of_the_other_kind_are_refused(tmp_path, capsys):
    logs = list(map(str, saved(tmp_path, {"old.csv": sweep(), "new.csv": sweep(1)})))
    trace = str(RECORDED / "resnet50-4-fused.pt.trace.json.gz")
    steps = str(RECORDED.parent / "published/edge-model-journey.csv")
    for arguments, said in (
        ([*logs, "--target", "latency_ms<=1"], "--target is for the steps"),
        ([steps, "--baseline", "a=1"], "--baseline is for comparing two"),
        ([logs[0], trace], "resnet50"),
        ([logs[0]], "give two"),
    ):
        assert cli.run(["compare", *arguments]) == 2
        assert said in capsys.readouterr().err

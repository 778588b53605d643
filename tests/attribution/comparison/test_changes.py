"""What moved between two runs."""

from math import log

import numpy as np
import pandas as pd
import pytest

import retrotune
from benchmarks import comparison as benchmark
from tests.data import RECORDED
from tests.two_runs import BASELINE, WINNER, at, failing, saved, slowed, sweep, triton_upgrade


def difference(old, new, **options):
    return retrotune.compare(old, new, **options).to_dict()["workloads"][0]


def moves(found):
    return {(move["param"], move["value"]): pytest.approx(move["log_change"], abs=0.01) for move in found["moved"]}


def codes(result):
    return {finding.code for finding in result.findings}


def test_a_compiler_that_slowed_one_value(tmp_path):
    old, new = triton_upgrade().values()
    result = retrotune.compare(*saved(tmp_path, triton_upgrade()))
    whole = result.to_dict()
    [found] = whole["workloads"]
    assert moves(found) == {("num_warps", 8): log(1.3)}
    assert (found["log_shift"], found["newly_failing"]) == (pytest.approx(0, abs=1e-6), [])
    assert found["old_best"]["params"]["num_warps"] == 8 != found["new_best"]["params"]["num_warps"]
    assert found["keeping_loss"] == pytest.approx(1.3 * old.time_us.min() / new.time_us.min() - 1)
    assert (whole["old"]["toolchain"], whole["new"]["toolchain"]) == ({"Triton": "3.5"}, {"Triton": "3.6"})
    assert result.headline.startswith("Retune") and "num_warps=8 became 30% slower" in result.headline


@pytest.mark.parametrize("name", ["matmul", "conv2d"])
def test_a_rerun_shows_nothing_moved(name):
    result = retrotune.compare(
        RECORDED / f"{name}.csv", RECORDED / f"{name}-rerun.csv", fail_over="5%", only_shared=True
    )
    [found] = result.workloads
    assert (found.moved, found.newly_failing, result.decision, result.passed) == ([], [], "keep", True)
    assert abs(found.log_shift) < 0.01
    assert codes(result) == {"only_old"}


def test_planted_changes_are_found_in_100_shared_trials():
    twins, rng = benchmark.recorded("conv2d"), np.random.default_rng(1)
    outcomes = [one for _ in range(15) for one in benchmark.outcomes(twins, 0.1, 100, True, rng)]
    assert outcomes.count("found") == 15
    assert set(outcomes) == {"found", "decided"}


def test_two_moves_and_a_shift_are_told_apart():
    new = slowed(slowed(slowed(sweep(1), 1.2), 1.4, "block_n == 128"), 0.9, "num_warps == 4")
    found = difference(sweep(), new)
    assert moves(found) == {("block_n", 128): log(1.4), ("num_warps", 4): log(0.9)}
    assert (found["moved"][0]["param"], found["log_shift"]) == ("block_n", pytest.approx(log(1.2), abs=0.01))


@pytest.mark.parametrize(("value", "factor"), [(2, 0.9), (2, 1.1), (3, 0.9), (3, 1.1)])
def test_of_two_values_the_one_that_changed_is_named(value, factor):
    assert moves(difference(sweep(), slowed(sweep(1), factor, f"num_stages == {value}"))) == {
        ("num_stages", value): log(factor)
    }


def test_a_change_under_five_percent_and_a_few_stalls_are_no_move():
    new = slowed(slowed(sweep(1), 1.03, "num_warps == 8"), 3, "index in (9, 11, 29)")
    result = retrotune.compare(sweep(), new)
    assert result.workloads[0].moved == []
    assert "unexplained_changes" in codes(result) and "No value became faster or slower" not in result.headline
    assert moves(difference(sweep(), slowed(new, 1.1, "block_m == 64"))) == {("block_m", 64): log(1.1)}


def test_values_that_always_came_together_are_both_named():
    listed = "(block_m == 128) == (num_warps == 8)"
    result = retrotune.compare(sweep().query(listed), slowed(sweep(1), 1.3, "num_warps == 8").query(listed))
    assert "num_warps=8" in result.headline and "block_m=128" in result.headline


def test_new_failures_with_what_they_share():
    result = retrotune.compare(
        failing(sweep(), "block_n == 32"), failing(sweep(1), "block_m == 128 and num_stages == 3")
    )
    [found] = result.workloads
    assert (len(found.newly_failing), found.newly_failing[0], found.keeping_loss) == (6, WINNER, None)
    assert result.headline.startswith("Retune: the old best no longer runs (out of resources)")
    assert "They all have block_m=128, num_stages=3" in str(result.findings[0].text)


def test_the_two_splits_from_a_baseline_or_between_the_winners():
    def gains(split):
        return {part["params"][0]: pytest.approx(part["log_gain"], abs=0.02) for part in split["contributions"]}

    old, new = sweep(), slowed(sweep(1), 1.3, "num_warps == 8")
    found = difference(old, new, baseline=BASELINE)
    assert (gains(found["old_split"])["num_warps"], gains(found["new_split"])["num_warps"]) == (
        log(1.5),
        log(1.5 / 1.1),
    )
    found = difference(old, new)
    assert (gains(found["old_split"]), gains(found["new_split"])) == (
        {"num_warps": -log(1.1)},
        {"num_warps": log(1.3 / 1.1)},
    )
    with pytest.raises(retrotune.InputError, match="block_m"):
        difference(old, new, baseline=BASELINE | {"block_m": 48})


def test_spelling_units_order_and_fixed_settings_make_no_difference(tmp_path):
    new = slowed(sweep(1), 1.3, "num_warps == 8").sample(frac=1, random_state=0).iloc[:, :7]
    new = new.assign(time_ms=new.pop("time_us") / 1000, num_ctas=1).rename(columns={"M": "m", "block_m": "BLOCK_M"})
    found = difference(*saved(tmp_path, {"build1024.csv": sweep(), "build2048.csv": new}))
    assert (moves(found), found["shared"]) == ({("num_warps", 8): log(1.3)}, 54)


def test_a_wrong_result_never_wins():
    old, new = (sweep(seed).assign(max_abs_err=1e-4) for seed in (0, 1))
    new = slowed(new, 0.2, at(BASELINE) + " or index == 20")
    new.loc[[0, 20], "max_abs_err"] = 50.0
    found = difference(old, new)
    assert (found["decision"], found["new_best"]["params"], len(found["newly_failing"])) == ("keep", WINNER, 2)


def test_another_device_is_compared_and_said():
    old, new = sweep().assign(device="H100 SXM"), slowed(sweep(1), 2).assign(device="A100 SXM 80GB")
    result = retrotune.compare(old, new)
    assert "different_device" in codes(result)
    assert result.workloads[0].log_shift == pytest.approx(log(2), abs=0.01)
    both = retrotune.compare(pd.concat([old, new]), pd.concat([new, slowed(old, 1.3, "num_warps == 8")]))
    assert dict(zip(both.shapes.device, both.shapes.decision, strict=True)) == {
        "H100 SXM": "retune",
        "A100 SXM 80GB": "keep",
    }


def test_a_run_never_takes_the_other_ones_device(tmp_path):
    logs = {"scan_a100.csv": sweep().assign(device="A100 SXM 80GB"), "scan.csv": sweep(1), "scan_mi300x.csv": sweep(1)}
    old, unnamed, named = saved(tmp_path, logs)
    result = retrotune.compare(old, unnamed)
    assert (result.to_dict()["new"]["devices"], codes(result)) == ([], {"unknown_device"})
    assert codes(retrotune.compare(old, named)) == {"different_device"}


def test_a_change_in_a_combination_is_named_as_one():
    result = retrotune.compare(sweep(), slowed(sweep(1), 1.6, "block_m == 128 and num_warps == 8"))
    assert result.workloads[0].moved == []
    assert "They all have block_m=128, num_warps=8" in str(result.findings[0].text)


def test_runs_with_nothing_in_common_are_refused():
    with pytest.raises(retrotune.InputError, match=r"no shape in common.*M=512.*M=64"):
        retrotune.compare(sweep(), sweep(sizes=[64]))
    cycles = sweep().iloc[:, :7].rename(columns={"time_us": "cycles"})
    with pytest.raises(retrotune.InputError, match="measure different things"):
        retrotune.compare(sweep(), cycles)

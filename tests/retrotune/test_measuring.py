import math

import pandas as pd
import pytest
import scipy.linalg  # noqa: F401 - so that its BLAS is loaded before the threads are counted
from threadpoolctl import threadpool_info, threadpool_limits

import retrotune
from tests.measured_kernel import BASELINE, BEST, GAINS, Machine, gains_in, sparse_log, true_us

SPEEDUP = math.exp(sum(GAINS.values()))


def measured(machine, log=None, **options):
    return retrotune.measure(sparse_log() if log is None else log, run=machine, baseline=BASELINE, **options)


def codes(result):
    return {finding.code for finding in result.findings}


def test_it_measures_the_split_on_a_slower_machine_that_drifts_and_its_file_gives_the_same_answer(tmp_path):
    machine, lines = Machine(), []
    result = measured(machine, out=tmp_path / "runs.csv", progress=lines.append)
    (detail,) = result.workloads
    assert (result.ending, result.to_dict()["runs"], len(lines)) == ("settled", len(machine.calls), len(machine.calls))
    assert len(machine.calls) < 40
    assert gains_in(detail) == pytest.approx(GAINS, abs=0.015)
    assert sum(gains_in(detail).values()) == pytest.approx(math.log(detail.speedup))
    assert detail.measured.speedup[0] < SPEEDUP < detail.measured.speedup[1] < 1.04 * detail.measured.speedup[0]
    assert detail.best.time_us == pytest.approx(1.2 * true_us(**BEST), rel=0.05)
    assert all(0 < part.high - part.low < 0.06 for part in detail.contributions)
    assert "setups_differ" not in codes(result)
    again = retrotune.analyze([sparse_log(), tmp_path / "runs.csv"], params=list(BEST))
    assert again.workloads[0].contributions == detail.contributions


def test_two_configurations_need_no_log():
    result = retrotune.measure(run=Machine(), baseline=BASELINE, target=BEST)
    assert gains_in(result.workloads[0]) == pytest.approx(GAINS, abs=0.015)


def test_a_data_type_can_be_one_of_the_differences():
    machine = Machine(lambda **config: {"fp32": 60, "fp16": 20}[config["dtype"]] / config["warps"])
    result = retrotune.measure(run=machine, baseline="dtype=fp32,warps=1", target="dtype=fp16,warps=2")
    assert gains_in(result.workloads[0]) == pytest.approx({"dtype": math.log(3), "warps": math.log(2)}, abs=0.02)


@pytest.mark.parametrize("slowed", [1, 2])
def test_a_mix_whose_first_runs_were_interrupted_is_timed_again(slowed):
    hit = BASELINE | {"fused": True}
    machine = Machine(
        lambda **config: true_us(**config) * (1.6 if config == hit and machine.calls.count(hit) <= slowed else 1)
    )
    (detail,) = retrotune.measure(run=machine, baseline=BASELINE, target=BEST).workloads
    assert (detail.measured.interrupted, gains_in(detail)) == (slowed, pytest.approx(GAINS, abs=0.02))


def test_many_differences_are_split_from_few_runs():
    names = [f"flag{place}" for place in range(16)]
    machine = Machine(lambda **flags: 100 / 2 ** flags["flag3"] / 1.3 ** flags["flag9"] / 1.001 ** sum(flags.values()))
    result = retrotune.measure(run=machine, baseline=dict.fromkeys(names, 0), target=dict.fromkeys(names, 1), budget=36)
    first, second, *rest = result.workloads[0].contributions
    assert (first.name, first.basis, second.name) == ("flag3", "estimated", "flag9")
    assert [first.log_gain, second.log_gain] == pytest.approx([math.log(2), math.log(1.3)], abs=0.04)
    assert max(abs(part.log_gain) for part in rest) < 0.04


@pytest.mark.parametrize("has_log", [True, False])
def test_a_cold_first_run_is_not_counted(has_log):
    machine = Machine(lambda **config: true_us(**config) * (1.3 if len(machine.calls) == 1 else 1))
    result = retrotune.measure(sparse_log() if has_log else None, run=machine, baseline=BASELINE, target=BEST, budget=6)
    assert result.workloads[0].speedup == pytest.approx(SPEEDUP, rel=0.03)
    assert (result.ending, len(machine.calls)) == ("budget", 6)
    assert "not_settled" in codes(result)


def test_each_configuration_can_be_warmed_up():
    machine = Machine(lambda **config: true_us(**config) * (5 if machine.calls.count(config) == 1 else 1))
    assert gains_in(measured(machine, warm_up=1).workloads[0]) == pytest.approx(GAINS, abs=0.02)


def test_a_mix_that_beats_the_best_is_followed():
    result = measured(Machine(lambda **config: true_us(**config) * (1.4 if config["fused"] else 1)))
    (detail,) = result.workloads
    assert detail.best.params == BEST | {"fused": False}
    assert gains_in(detail) == pytest.approx({name: GAINS[name] for name in ("tile", "unroll", "layout")}, abs=0.015)
    assert "fused true → false" in next(str(one.text) for one in result.findings if one.code == "better_found")


def test_a_mix_that_does_no_work_is_not_followed():
    result = measured(Machine(lambda **config: 0.2 if config == BEST | {"fused": False} else true_us(**config)))
    assert result.workloads[0].best.params == BEST
    assert "implausible_time" in codes(result)


@pytest.mark.parametrize("today", [lambda: 700, lambda: 1 / 0], ids=["was lucky", "fails"])
def test_a_best_that_does_not_hold_up_gives_way(today):
    log = sparse_log()
    second_us = log.time_us.nsmallest(2).iloc[-1]
    (detail,) = measured(Machine(lambda **config: today() if config == BEST else true_us(**config)), log).workloads
    assert detail.best.params != BEST
    assert true_us(**detail.best.params) <= second_us + 0.01


def test_only_orders_that_run_count():
    def kernel(**config):
        if config["unroll"] == 4 and config["tile"] == 16:
            raise MemoryError("too many registers")
        return true_us(**config)

    result = retrotune.measure(run=Machine(kernel), baseline=BASELINE, target=BEST)
    assert gains_in(result.workloads[0]) == pytest.approx(
        GAINS | {"tile": math.log(2), "unroll": math.log(1.8)}, abs=0.02
    )
    assert set(result.trials.failure.dropna()) == {"MemoryError: too many registers"}


def test_changes_that_only_run_together_are_one():
    machine = Machine(lambda a, b, c: 100 / a / c if a == b else math.nan)
    result = retrotune.measure(run=machine, baseline="a=1,b=1,c=1", target="a=2,b=2,c=3")
    assert gains_in(result.workloads[0]) == pytest.approx({"a + b": math.log(2), "c": math.log(3)}, abs=0.02)


def test_no_gain_gets_no_split():
    result = retrotune.measure(run=Machine(lambda **_: 100), baseline=BASELINE, target=BEST)
    (detail,) = result.workloads
    assert (detail.verdict, detail.contributions, result.ending) == ("within_noise", [], "settled")


def test_a_slower_target_is_said_to_be_and_each_change_has_its_cost():
    result = retrotune.measure(run=Machine(), baseline=BEST, target=BASELINE)
    costs = {sweep.param: sweep.moves[0][0] for sweep in result.workloads[0].sweeps}
    assert costs == pytest.approx({"tile": 2, "unroll": 0.8, "layout": 0.3, "fused": 0.1}, abs=0.05)
    assert "target_slower" in codes(result)


def test_runs_go_to_the_shape_that_is_in_doubt():
    def kernel(M, **config):
        return true_us(**config) ** (1 if M == 1 else 0.2)

    log = pd.concat([sparse_log(M=1), sparse_log(M=2)])
    log["time_us"] = [kernel(**row) for row in log.drop(columns="time_us").to_dict("records")]
    machine = Machine(kernel, noise=0.01, drift=0)
    result = measured(machine, log, shape=["M"], budget=70)
    small_gain = sum(call["M"] == 2 for call in machine.calls)
    assert 8 <= len(machine.calls) - small_gain < small_gain
    assert [detail.speedup for detail in result.workloads] == pytest.approx([SPEEDUP, SPEEDUP**0.2], rel=0.03)


def test_a_log_with_no_unit_of_time_keeps_its_own():
    log = sparse_log().assign(cycles=lambda frame: frame.time_us * 1500).drop(columns="time_us")
    (detail,) = measured(Machine(), log, time="cycles").workloads
    assert gains_in(detail) == pytest.approx(GAINS, abs=0.015)
    assert detail.best.time_us == pytest.approx(log.cycles.min(), rel=0.03)


def test_a_baseline_that_the_log_never_ran_is_timed():
    baseline = BASELINE | {"tile": 4, "layout": "tiled"}
    (detail,) = retrotune.measure(sparse_log(), run=Machine(), baseline=baseline).workloads
    assert gains_in(detail) == pytest.approx(GAINS | {"tile": GAINS["tile"] + math.log(2)}, abs=0.02)


def test_ctrl_c_loses_nothing_and_the_same_call_goes_on_on_a_slower_day(tmp_path):
    def kernel(**config):
        if len(machine.calls) == 10:
            raise KeyboardInterrupt
        return true_us(**config) * (1 if len(machine.calls) < 10 else 1.5)

    machine, out = Machine(kernel), tmp_path / "runs.csv"
    assert (stopped := measured(machine, out=out)).ending == "interrupted"
    kept = out.read_text()
    out.write_text(kept + "10,64,4,row,true,ok,1")  # as a crash in the middle of a row would leave it
    result = measured(machine, out=out)
    assert (stopped.runs, result.runs, result.ending) == (9, len(machine.calls) - 1, "settled")
    assert out.read_text().startswith(kept)
    assert gains_in(result.workloads[0]) == pytest.approx(GAINS, abs=0.02)
    assert measured(machine, out=out).runs == result.runs


def test_a_machine_that_breaks_stops_the_runs_and_condemns_no_mix(tmp_path):
    machine = Machine(lambda **config: 1 / 0 if 7 <= len(machine.calls) <= broken_until else true_us(**config))
    broken_until = 99
    with pytest.raises(retrotune.InputError, match="keeps failing"):
        measured(machine, out=tmp_path / "runs.csv")
    broken_until = len(machine.calls)
    assert broken_until < 14
    (detail,) = measured(machine, out=tmp_path / "runs.csv").workloads
    assert (detail.mixes_failed, gains_in(detail)) == (0, pytest.approx(GAINS, abs=0.02))


def test_a_file_that_is_added_twice_counts_once(tmp_path):
    out, machine = tmp_path / "runs.csv", Machine()
    measured(machine, out=out, budget=8)
    (tmp_path / "half.csv").write_text(out.read_text())
    (whole,) = measured(machine, out=out).workloads
    (twice,) = retrotune.analyze([sparse_log(), tmp_path / "half.csv", out], baseline=BASELINE).workloads
    assert twice.contributions == whole.contributions


def test_the_benchmark_has_the_user_s_threads(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    seen = set()

    def kernel(**config):
        seen.update(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")
        return true_us(**config)

    with threadpool_limits(2, user_api="blas"):
        measured(kernel, budget=3)
    assert seen == {2}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"run": lambda tile, unroll, layout: 1}, "not given fused"),
        ({"run": lambda config: 1}, "cannot be called"),
        ({"run": lambda **_: None}, "fails on the baseline"),
        ({"run": lambda **config: 1 / (config["tile"] - 64) ** 2}, "fails on the target"),
        ({"target": BASELINE}, "are the same"),
        ({"target": "tiel=64"}, "tile"),
        ({"target": None}, "--target"),
        ({"budget": 0}, "--budget"),
        ({"wall": True}, "not with a function"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(retrotune.InputError, match=cause):
        retrotune.measure(**{"run": true_us, "baseline": BASELINE, "target": BEST} | options)

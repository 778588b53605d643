"""From files to the gate's verdict, on made-up models whose true change is known."""

import random
import tempfile
from pathlib import Path

import pytest

import retrotune
from tests.data import corpus
from tests.traces import Model

SEEDS = pytest.mark.parametrize("seed", range(4))


@pytest.fixture
def gate(tmp_path):
    def run(before, after, fail_over="5%", **options):
        """Each side is one file's text, a list of ranks' traces, or texts by their paths."""
        root = Path(tempfile.mkdtemp(dir=tmp_path))
        for side, given in {"a": before, "b": after}.items():
            files = {f"rank{n}.json": text for n, text in enumerate(given)} if isinstance(given, list) else given
            for name, text in (files if isinstance(files, dict) else {"recorded": files}).items():
                (root / side / name).parent.mkdir(parents=True, exist_ok=True)
                (root / side / name).write_text(text)
        return retrotune.compare(root / "a", root / "b", fail_over=fail_over, **options).to_dict()

    return run


def verdict(report):
    return "passed" if report["gate"]["passed"] else "undecided" if report["gate"]["undecided"] else "failed"


def slowdown(report):
    return 1 / report["steps"][-1]["speedup"]


def told(report, code):
    return " ".join(finding["text"] for finding in report["findings"] if finding["code"] == code)


def moved(report):
    return {row["label"]: row["after_us"] - row["before_us"] for row in report["changes"]}


def listed(times, name="model"):
    return "".join(f"{name},{time}\n" for time in times)


@SEEDS
@pytest.mark.parametrize("cold", [{"pause": 4}, {"first": [5]}, {"first": [20, 3]}, {"first": [1.3]}], ids=str)
@pytest.mark.parametrize("marks", [True, False])
def test_a_cold_start_neither_hides_a_regression_nor_makes_one(gate, seed, cold, marks):
    model = Model(seed)
    for after in ({}, cold):
        report = gate(model.trace(marks=marks, **cold), model.trace(1.15, marks=marks, **after))
        assert (verdict(report), slowdown(report)) == ("failed", pytest.approx(1.15, rel=0.01))
        assert report["steps"][0]["kernel_us"] == pytest.approx(model.kernel_us, rel=0.01)
        assert ("In a, the first" in told(report, "cold_start")) == (marks or "first" in cold)
    assert verdict(gate(model.trace(marks=marks), model.trace(marks=marks, **cold))) == "passed"


@SEEDS
def test_a_cold_start_does_not_hide_that_the_host_runs_ahead(gate, seed):
    model = Model(seed)
    report = gate(*(model.trace(slower, pause=100, synchronised=False) for slower in (1, 1.3)))
    assert (verdict(report), slowdown(report)) == ("failed", pytest.approx(1.3, rel=0.01))


@SEEDS
def test_work_before_an_unmarked_loop_is_asked_about_and_then_left_out(gate, seed):
    model = Model(seed)
    sides = model.trace(marks=False, setup=2), model.trace(1.2, marks=False, setup=0.01)
    with pytest.raises(retrotune.AmbiguousInput):
        gate(*sides)
    assert slowdown(gate(*sides, iterations=model.iterations)) == pytest.approx(1.2, rel=0.01)
    assert verdict(gate(*[model.trace(marks=False, setup=0.01)] * 2)) == "passed"


@SEEDS
def test_a_lone_stall_is_left_out_and_named(gate, seed):
    model = Model(seed)
    report = gate(model.trace(first=[1, 1, 6]), model.trace(1.2))
    assert (verdict(report), slowdown(report)) == ("failed", pytest.approx(1.2, rel=0.01))
    assert "iteration 3 stalled" in told(report, "stall")


@pytest.mark.parametrize("cycle", [[2, 1, 1, 1], [1, 1, 1, 2], [1, 2]])
def test_slow_iterations_that_recur_count(gate, cycle):
    model, factors = Model(1), (cycle * 4)[:8]
    model.iterations = 8
    report = gate(model.trace(), model.trace(first=factors))
    assert (verdict(report), slowdown(report)) == ("failed", pytest.approx(sum(factors) / 8, rel=0.01))
    assert "on average" in gate(listed([1] * 8), listed(factors if len(cycle) > 2 else [1, 1, 2] * 3))["gate"]["text"]


def test_a_disturbed_baseline_does_not_let_a_regression_pass(gate):
    model = Model(2)
    model.iterations = 10
    report = gate(model.trace(first=[1, 3, 1, 1, 2, 4]), model.trace(1.2))
    assert (verdict(report), "typical iteration" in report["gate"]["text"]) == ("undecided", True)


@pytest.mark.parametrize(
    ("before", "after", "limit", "expected", "advice"),
    [
        ([100], [105], "5%", "passed", ""),
        ([100], [106], "5%", "failed", ""),
        ([100], [102], "1%", "undecided", "Run both again"),
        ([90, 10, 10.1], [95, 15, 15.1], "5%", "failed", ""),
        ([90, 10], [15, 15.1], "5%", "failed", ""),
        ([50, 50, 50, 10, 10.1], [15] * 5, "5%", "failed", ""),
        ([10] * 5, [8, 14, 11, 9, 13], "5%", "undecided", "Record more latencies"),
        ([10] * 5, [8, 13, 10.2, 9, 12], "5%", "passed", ""),
        ([10] * 5, [10, 10.1, 90, 10, 9.9], "5%", "passed", ""),
    ],
)
def test_latencies_pass_only_when_measured_within_the_limit(gate, before, after, limit, expected, advice):
    report = gate(listed(before), listed(after), limit)
    assert (verdict(report), advice in report["gate"]["text"]) == (expected, True)


@SEEDS
def test_streams_that_overlap_are_judged_on_the_timeline(gate, seed):
    model = Model(seed)
    *others, aside = (time for *_, time in model.work)
    serial, together = model.trace(marks=False), model.trace(1.1, marks=False, overlap=True)
    report, true = gate(serial, together), 1.1 * max(sum(others), aside) / model.kernel_us
    assert (verdict(report), slowdown(report)) == ("passed", pytest.approx(true, rel=0.01))
    assert sum(moved(report).values()) == pytest.approx(report["steps"][1]["step_us"] - report["steps"][0]["step_us"])
    for marks in (True, False):
        overlapping = model.trace(1.1, marks=marks, overlap=True)
        assert verdict(gate(overlapping, serial, iterations=model.iterations)) == "failed"


def test_without_marks_neither_idle_time_nor_work_hides_the_other(gate):
    model = Model(0)
    assert "idle for longer" in gate(model.trace(marks=False), model.trace(marks=False, gap=0.5))["gate"]["text"]
    sides = (model.trace(slower, marks=False, overlap=True, gap=gap) for slower, gap in ((1, 2), (1.5, 1)))
    assert "device's own work" in gate(*sides)["gate"]["text"]


@SEEDS
@pytest.mark.parametrize("transfer", [0, 0.1])
@pytest.mark.parametrize("marks", [True, False])
def test_the_slow_rank_is_named_and_waiting_is_not_communication(gate, seed, transfer, marks):
    model, size = Model(seed), 2 + seed
    slow, (operator, _, time) = random.Random(seed).randrange(size), model.work[0]
    sides = [
        model.cluster([factor if rank == slow else 1 for rank in range(size)], transfer, marks) for factor in (1, 2)
    ]
    for sign, report in ((1, gate(*sides)), (-1, gate(*sides[::-1]))):
        assert verdict(report) == ("failed" if sign > 0 else "passed")
        assert f"{operator.removeprefix('aten::')} on rank {slow}," in report["headline"]
        assert sign * moved(report)[operator.removeprefix("aten::")] == pytest.approx(time, rel=0.03)
        assert abs(moved(report).get("Communication", 0)) < 0.01 * time
        assert ("The others wait" in told(report, "slow_rank")) == bool(transfer)
        first, last = (step["step_us"] or step["kernel_us"] for step in report["steps"])
        assert sum(moved(report).values()) == pytest.approx(last - first)


def test_a_slower_network_is_blamed_on_no_rank(gate):
    model = Model(0)
    report = gate(model.cluster([1] * 4, 0.1), model.cluster([1] * 4, 0.4))
    assert ("largest regression: communication," in report["headline"], told(report, "slow_rank")) == (True, "")


def test_a_rank_that_slows_behind_a_slower_one_does_not_pass(gate):
    model = Model(0)
    assert "But rank 1" in gate(model.cluster([4, 1], 0), model.cluster([4, 2], 0))["gate"]["text"]


def test_missing_ranks_are_named_and_do_not_pass(gate):
    ranks = Model(0).cluster([1] * 4, 0)
    report = gate(ranks, ranks[:3])
    assert (verdict(report), "lacks rank 3" in report["gate"]["text"]) == ("undecided", True)
    assert "b holds 3 of its 4 ranks" in told(report, "missing_ranks")


@pytest.mark.parametrize("path", ["node_{0}417.17{0}0.pt.trace.json", "rank_{0}/trace.json", "worker{0}/t.json"])
def test_ranks_are_known_by_their_content(gate, path):
    model = Model(0)
    sides = [{path.format(n): text for n, text in enumerate(model.cluster([1, factor, 1], 0))} for factor in (1, 2)]
    assert [step["slowest_rank"] for step in gate(*sides)["steps"]][1] == 1


def test_ranks_that_a_shell_lists_one_by_one_make_two_steps(tmp_path):
    model = Model(0)
    for side, factor in (("a", 1), ("b", 2)):
        (tmp_path / side).mkdir()
        for rank, text in enumerate(model.cluster([1, factor, 1], 0)):
            (tmp_path / side / f"rank{rank}.json").write_text(text)
    report = retrotune.compare(*sorted(tmp_path.glob("*/*")), fail_over="5%").to_dict()
    assert ([(step["name"], step["ranks"]) for step in report["steps"]], verdict(report)) == (
        [("a", 3), ("b", 3)],
        "failed",
    )


def test_the_slowest_ranks_latency_counts(gate):
    by_file = [{f"rank{n}/ms.csv": listed([time] * 3) for n, time in enumerate([10, slow, 10])} for slow in (10, 16)]
    by_row = [listed([10], "rank0") + listed([slow], "rank1") + listed([10], "rank2") for slow in (10, 16)]
    assert [slowdown(gate(*sides)) for sides in (by_file, by_row)] == pytest.approx([1.6, 1.6])


def test_two_sides_that_time_several_models_are_not_gated_row_against_row(gate):
    with pytest.raises(retrotune.InputError, match="one name in each file"):
        gate("large,20\nsmall,5\n", "large,40\nsmall,10\n")


def test_ascends_step_trace_gives_the_slow_device_and_its_cold_step(gate):
    def steps(slow):
        header = "Device_id,Step,Computing,Communication(Not Overlapped),Overlapped,Free\n"
        rows = [(device, step, slow if device == 1 else 800) for step in range(5) for device in range(3)]
        return header + "".join(f"{d},{s},{own},{100 + slow - own},0,{100 if s else 9000}\n" for d, s, own in rows)

    report = gate(steps(800), steps(1100))
    assert (verdict(report), slowdown(report), moved(report)["Communication"]) == ("failed", pytest.approx(1.3), 0)
    assert "rank 1 is slow" in told(report, "slow_rank")


def test_ascends_folders_are_ranks_where_they_ran_together_and_else_repeats(gate):
    def tasks(time, start=0):
        header = "Step Id,Name,Type,Accelerator Core,Start Time(us),Duration(us)\n"
        return header + "".join(f"{n},mm,MatMul,AI_CORE,{start + n * (time + 5)},{time}\n" for n in range(4))

    def folders(*texts):
        return {f"host_{n}_ascend_pt/OUTPUT/kernel_details.csv": text for n, text in enumerate(texts)}

    assert slowdown(gate(folders(tasks(100), tasks(100)), folders(tasks(150), tasks(100)))) == pytest.approx(1.5)
    assert slowdown(gate(folders(tasks(100)), folders(tasks(150), tasks(100, start=10**6)))) == pytest.approx(1)


def test_a_public_trace_of_one_rank_says_that_others_are_missing():
    report = retrotune.compare(corpus("profilers/torch-trace/hta_diff_control.json.gz")).to_dict()
    assert "1 of its 8 ranks" in told(report, "missing_ranks")


@pytest.mark.parametrize("header", ["step,time_ms", "name,ms", "model,step_time_us"])
def test_repeated_latencies_may_have_any_header_that_names_a_time(header, tmp_path):
    for side, times in {"a": (90, 10, 10.1, 10.05), "b": (95, 15, 15.1, 15.05)}.items():
        (tmp_path / f"{side}.csv").write_text("\n".join([header, *(f"net,{time}" for time in times)]))
    steps = retrotune.compare(tmp_path / "a.csv", tmp_path / "b.csv", fail_over="5%")
    assert (steps.passed, "50% slower" in steps.headline) == (False, True)
    assert ("µs" in steps.headline) == header.endswith("us")

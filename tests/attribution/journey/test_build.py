import random

import numpy as np
import pytest

from attribution.journey.build import build_journey
from attribution.journey.names import short_name
from attribution.journey.options import JourneyOptions, StepOptions
from attribution.journey.report import LONG
from attribution.journey.sources import step_names
from attribution.journey.targets import parse_share, parse_targets, target_text
from attribution.records.errors import AmbiguousInput, InputError
from attribution.records.profile import Profile
from attribution.records.readings import Breakdown, Readings
from attribution.records.steps import Steps, TableStep


def summed(kernels, format_name="summary", **fields):
    """From {name: (time, launches)}."""
    times, calls = zip(*kernels.values(), strict=True)
    return Profile(format_name, "file", list(kernels), np.array(times, dtype=float), np.array(calls), **fields)


def timeline(launches, step_us, **fields):
    """One iteration, from (kernel, operator, start, duration, stream)."""
    names, operators, starts, durations, streams = map(list, zip(*launches, strict=True))
    return Profile(
        "trace",
        "file",
        names,
        np.array(durations, dtype=float),
        np.ones(len(names), dtype=int),
        operators=operators,
        start_us=np.array(starts, dtype=float) + 1.7e15,
        streams=streams,
        communication=np.array([name.startswith("nccl") for name in names]),
        iterations=1,
        iteration_us=[step_us],
        **fields,
    )


def in_sequence(*launches, step_us=1000):
    """From (kernel, operator, duration)."""
    return timeline(
        [(kernel, operator, 100 * place, time, "0") for place, (kernel, operator, time) in enumerate(launches)], step_us
    )


def latencies(times_ms, format_name="latency-list"):
    steps = [
        TableStep(name, readings=Readings(format_name, "file", {"latency_ms": time})) for name, time in times_ms.items()
    ]
    return Steps(format_name, "file", steps)


def journey_of(before, after, *others, **options):
    return build_journey([("a.json", before), ("b.json", after), *others], JourneyOptions(**options))


def rows(journey):
    changes = journey.comparisons[0, 1].changes
    return {
        (row.kind, tuple(sorted(row.before)), tuple(sorted(row.after))) for row in changes if row.before or row.after
    }


def codes(journey):
    return [finding.code for finding in journey.summary.findings]


def test_each_moment_of_a_step_counts_once():
    before = timeline([("k", "mm", 0, 40, "0"), ("nccl_sum", None, 30, 30, "1"), ("j", "relu", 10, 10, "2")], 100)
    after = timeline([("k", "mm", 0, 40, "0"), ("nccl_sum", None, 5, 30, "1"), ("j", "relu", 40, 10, "0")], 60)
    found = {
        str(row.label): (row.before_us, row.after_us) for row in journey_of(before, after).comparisons[0, 1].changes
    }
    assert found == {
        "mm": (40, 40),
        "relu": (10, 10),
        "Communication": (30, 30),
        "Communication overlapped": (-10, -30),
        "Kernels running at the same time": (-10, 0),
        "Host gaps": (40, 10),
    }


@pytest.mark.parametrize("seed", range(25))
def test_rows_add_up_whatever_the_steps_hold(seed):
    draw = random.Random(seed)

    def step():
        names = draw.choices(["gemm_a", "gemm_b", "relu", "add", "nccl_sum", "triton_poi_fused_add_relu_0", "x"], k=12)
        launches = [
            (name, draw.choice([None, f"aten::{name}"]), draw.randrange(300), draw.uniform(1, 40), draw.choice("01"))
            for name in names
        ]
        return (
            timeline(launches, 400)
            if draw.random() < 0.8
            else summed(dict.fromkeys(names, (draw.uniform(1, 90), 2)), iterations=1)
        )

    timed = {name: draw.uniform(0.1, 0.5) for name in "ab" if draw.random() < 0.5}
    journey = journey_of(step(), step(), *([("latency.csv", latencies(timed))] if timed else []))
    (first, last), pair = journey.summary.steps, journey.comparisons[0, 1]
    by_step = first.step_us is not None and last.step_us is not None
    expected = last.step_us - first.step_us if by_step else last.kernel_us - first.kernel_us
    assert sum(row.delta_us for row in pair.changes) == pytest.approx(expected)
    assert sum(part.delta_us for part in pair.subtotals) == pytest.approx(expected)
    assert sum(row.after_launches for row in pair.changes) == last.launches
    assert all(sum(spot.share for spot in profile.hotspots) == pytest.approx(1) for profile in journey.profiles)


def test_operators_match_through_other_kernels_and_spellings():
    before = in_sequence(("sgemm", "aten::linear", 50), ("conv_f32", "aten::conv2d", 60), ("drop", "aten::dropout", 5))
    after = in_sequence(("hgemm", "aten::addmm", 20), ("conv_f16", "aten::convolution", 30))
    assert rows(journey_of(before, after)) == {
        ("changed", ("aten::linear",), ("aten::addmm",)),
        ("changed", ("aten::conv2d",), ("aten::convolution",)),
        ("gone", ("aten::dropout",), ()),
    }


def test_a_fusion_is_found_by_its_place_between_known_neighbours():
    ends = [("gemm", "aten::mm", 90), ("soft", "aten::softmax", 80)]
    before = in_sequence(ends[0], ("s", "aten::sigmoid", 10), ("m", "aten::mul", 10), ends[1])
    after = in_sequence(ends[0], ("mine", "my::swish", 12), ends[1], ("t", "aten::topk", 5))
    found = rows(journey_of(before, after))
    assert {("fused", ("aten::mul", "aten::sigmoid"), ("my::swish",)), ("new", (), ("aten::topk",))} <= found


def test_ascend_fusions_are_found_in_joined_names():
    before = in_sequence(("conv1", "Conv2D", 50), ("sig1", "Sigmoid", 10), ("mul1", "Mul", 10))
    after = in_sequence(("conv1sig1mul1", "Conv2D", 55))
    assert rows(journey_of(before, after)) == {("fused", ("Conv2D", "Mul", "Sigmoid"), ("Conv2D",))}


def test_tensorrt_layers_match_by_their_parts_though_renumbered():
    before = summed({"a.weight + Conv_9": (30, 1), "Pool_12": (9, 1), "b.weight + Conv_20": (30, 1)}, iterations=1)
    after = summed({"a.weight + Conv_20 + Pool_12": (32, 1), "b.weight + Conv_31": (30, 1)}, iterations=1)
    assert rows(journey_of(before, after)) == {
        ("fused", ("Pool_12", "a.weight + Conv_9"), ("a.weight + Conv_20 + Pool_12",)),
        ("changed", ("b.weight + Conv_20",), ("b.weight + Conv_31",)),
    }


def test_layers_of_another_export_match_in_their_order():
    before = summed({"Conv_0 + Relu_1": (30, 1), "Conv_7": (20, 1)}, iterations=1)
    after = summed({"QuantizeLinear_2": (4, 1), "QuantizeLinear_5 + Conv_7": (9, 1), "Conv_22": (8, 1)}, iterations=1)
    assert ("changed", ("Conv_7",), ("Conv_22",)) in rows(journey_of(before, after))


def test_a_captured_graph_is_compared_kernel_by_kernel():
    journey = journey_of(in_sequence(("k", "aten::mm", 50)), in_sequence(("k", None, 50), step_us=60))
    assert rows(journey) == {("changed", ("k",), ("k",))}


@pytest.mark.parametrize(
    ("after", "iterations"),
    [
        ({"big": (50, 8), "small": (5, 16)}, 8),
        ({"big": (90, 8), "other": (5, 8)}, 8),
        ({"renamed": (50, 8), "too": (5, 16)}, 8),
        ({"big": (50, 4), "small": (5, 8)}, None),
        ({"one": (50, 12), "two": (5, 12)}, None),
    ],
)
def test_iterations_are_asked_for_unless_launch_counts_show_equal_work(after, iterations):
    before = summed({"big": (100, 8), "small": (10, 16)})
    if iterations:
        assert [step.iterations for step in journey_of(before, summed(after)).summary.steps] == [iterations] * 2
    else:
        with pytest.raises(AmbiguousInput) as asked:
            journey_of(before, summed(after))
        assert asked.value.option == "iterations"


def test_a_capture_far_longer_than_its_latency_is_asked_about():
    profile = summed({"big": (90_000, 90), "setup": (5, 1)})
    with pytest.raises(AmbiguousInput):
        journey_of(profile, profile, ("latency.csv", latencies({"a": 1.2, "b": 1.1})))


def test_a_verdict_never_mixes_timers():
    step = in_sequence(("k", "aten::mm", 50))
    journey = journey_of(step, step, ("latency.csv", latencies({"a": 0.3})), fail_over=0.05)
    assert (journey.comparisons[0, 1].speedup, journey.summary.gate.passed) == (1, True)
    assert "different_timers" in codes(journey)


def test_a_step_trace_gives_a_summary_its_iterations_and_its_gaps():
    readings = Readings("step_trace_time", "t", {}, breakdowns={0: [Breakdown(500, 200, 50, 300)] * 2})
    journey = build_journey(
        [("run/ops.csv", summed({"MatMul": (1000, 8)})), ("run/trace.csv", readings)], JourneyOptions()
    )
    times = {str(spot.label): spot.time_us for spot in journey.profiles[0].hotspots}
    assert times == {"MatMul": 500, "Communication": 250, "Communication overlapped": -50, "Host gaps": 300}


def test_what_to_tune_is_ranked_by_the_time_that_could_be_saved():
    # On 3,350 GB/s and 989 TFLOP/s: the product needs 139 µs, and the 67 MB that the ReLU moves need 20 µs.
    profile = timeline(
        [("gemm", "aten::mm", 0, 160, "0"), ("clamp", "aten::relu", 160, 100, "0")],
        260,
        shapes=["4096,4096;4096,4096", "4096,4096"],
        dtypes=["c10::Half;c10::Half", "c10::Half"],
        device="NVIDIA H100 80GB HBM3",
    )
    to_tune = build_journey([("a.json", profile)], JourneyOptions()).profiles[0].to_tune
    assert [(str(spot.label), spot.saving_us) for spot in to_tune] == [
        ("relu", pytest.approx(80, abs=1)),
        ("mm", pytest.approx(21, abs=1)),
    ]
    assert to_tune[0].after_us == pytest.approx(180, abs=1) and "from 260 µs to 180 µs" in str(to_tune[0].advice)


def test_options_rename_reorder_and_supply_readings():
    steps = {"b": StepOptions("Stock", "as shipped"), "a": StepOptions(readings={"latency_ms": 2, "power_w": 9})}
    options = JourneyOptions(
        order=["b", "a"], steps=steps, targets=parse_targets("latency_ms<=2, power<=8 W, cosine>=0.99")
    )
    summary = build_journey([("steps.csv", latencies({"a": 3, "b": 4}, "step-table"))], options).summary
    assert [(step.title, step.note, step.step_us) for step in summary.steps] == [
        ("Stock", "as shipped", 4000),
        ("a", "", 2000),
    ]
    assert [target.met for target in summary.targets] == [True, False, None]


def test_a_noisy_history_marks_its_real_regression_only():
    draw = random.Random(1)
    times = {f"commit {n}": (120 if n >= 200 else 100) * draw.lognormvariate(0, 0.02) for n in range(300)}
    journey = build_journey([("l.csv", latencies(times))], JourneyOptions(pairs=[("commit 9", "commit 3")]))
    assert [step.name for step in journey.summary.steps if step.regression] == ["commit 200"]
    assert len(journey.comparisons) == 301
    assert (3, 9) in journey.comparisons
    assert len(journey.summary.findings) < LONG


def test_pushed_steps_take_the_latency_in_their_folder_and_may_lack_one():
    step, files = in_sequence(("k", "aten::mm", 50)), []
    for n in range(20):
        timed = [(f"{n}/latency.csv", latencies({"model": 0.5 if n < 10 else 0.6}))] if n != 9 else []
        files += [(f"{n}/trace.json", step), *timed]
    journey = build_journey(files, JourneyOptions())
    assert (journey.summary.timer, [step.name for step in journey.summary.steps if step.regression]) == (
        "unprofiled",
        ["10"],
    )
    assert str(journey.summary.findings[0].text).startswith("10 is 20% slower than 8 ")


def test_lists_of_latencies_alone_make_the_steps():
    files = [("monday.csv", latencies({"a": 3})), ("tuesday.csv", latencies({"b": 2}))]
    assert [(step.name, step.step_us) for step in build_journey(files, JourneyOptions()).summary.steps] == [
        ("a", 3000),
        ("b", 2000),
    ]


def test_a_latency_file_that_names_no_step_is_refused():
    step = in_sequence(("k", "aten::mm", 50))
    with pytest.raises(InputError, match="none of its rows names a step"):
        journey_of(step, step, ("latency.csv", latencies({"x": 1})))


def test_readings_of_no_step_are_not_given_to_one():
    step = in_sequence(("k", "aten::mm", 50))
    journey = journey_of(step, step, ("smi.csv", Readings("nvidia-smi", "smi.csv", {"power_w": 9})))
    assert "unused_file" in codes(journey)
    assert all("power_w" not in step.readings for step in journey.summary.steps)


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["fp32.pt.trace.json", "fp16.pt.trace.json"], ["fp32", "fp16"]),
        (["model.before.json", "model.after.json"], ["model.before", "model.after"]),
        (["all.zip/fp32.json", "all.zip/fp16.json"], ["fp32", "fp16"]),
        (["all/v1.2/trace.json", "all/v1.3/trace.json"], ["v1.2", "v1.3"]),
        (["capture/op_summary_slice_0.csv", "capture/op_summary_slice_1.csv"], ["capture", "capture"]),
        (["rank0.pt.trace.json", "rank1.pt.trace.json"], ["ranks", "ranks"]),
        (["old_rank0.json", "old_rank1.json", "new_rank0.json", "new_rank1.json"], ["old", "old", "new", "new"]),
        (["lora_rank8.json", "lora_rank16.json"], ["lora_rank8", "lora_rank16"]),
    ],
)
def test_steps_are_named_after_files_and_folders(paths, names):
    assert list(step_names(dict.fromkeys(paths, "trace"), {}).values()) == names


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("latency_ms<=80", "latency_ms <= 80"),
        ("Latency ≤ 0,5 s", "latency_ms <= 500"),
        ("latency_us<900", "latency_ms < 0.9"),
        ("peak_memory_gb <= 2", "memory_mb <= 2048"),
        ("top1>=76.1%", "top1 >= 76.1%"),
    ],
)
def test_targets_as_people_type_them(typed, stored):
    assert [target_text(target) for target in parse_targets(typed)] == [stored]
    assert parse_targets(stored) == parse_targets(typed)


@pytest.mark.parametrize("typed", ["latency<=80", "latency_ms=80", "latency_ms", "power<=15 ms", "memory_mb<=1,024"])
def test_unclear_targets_are_refused(typed):
    with pytest.raises(InputError):
        parse_targets(typed)


@pytest.mark.parametrize(
    ("typed", "reading", "met", "limit"),
    [
        ("cosine >= 99%", 0.998, True, "at least 0.99"),
        ("cosine >= 99.9%", 0.998, False, "at least 0.999"),
        ("cosine >= 0.99", 95, False, "at least 0.99"),
        ("top1 >= 76%", 0.761, True, "at least 0.76"),
        ("top1 >= 76%", 75.2, False, "at least 76%"),
        ("error <= 2%", 0.01, True, "at most 2%"),
        ("error <= 2%", 0.5, None, "at most 2%"),
    ],
)
def test_a_percentage_meets_a_reading_on_its_own_scale(typed, reading, met, limit):
    (target,) = parse_targets(typed)
    options = JourneyOptions(targets=[target], steps={"a": StepOptions(readings={target.metric: reading})})
    (result,) = build_journey([("l.csv", latencies({"a": 3}))], options).summary.targets
    assert (result.met, str(result.text)) == (met, limit)


def test_a_latency_under_the_kernel_time_is_doubted_and_gives_no_shares():
    step = in_sequence(("k", "aten::mm", 90), ("j", "aten::relu", 60), step_us=300)
    journey = build_journey([("a.json", step)], JourneyOptions(steps={"a": StepOptions(readings={"latency_ms": 0.05})}))
    assert {str(spot.label): spot.share for spot in journey.profiles[0].hotspots} == pytest.approx(
        {"mm": 0.3, "relu": 0.2, "Host gaps": 0.5}
    )
    assert "latency_too_short" in codes(journey)
    assert str(journey.summary.headline).startswith("a takes 50 µs per iteration.")


def test_a_bare_fraction_is_not_guessed_at():
    assert parse_share("5%") == parse_share("5") == 0.05
    with pytest.raises(InputError):
        parse_share("0.05")


@pytest.mark.parametrize(
    ("name", "short"),
    [
        (
            "void at::native::reduce_kernel<512, 1, at::native::ReduceOp<float, at::native::MeanOps<float> > >(int)",
            "reduce_kernel: MeanOps",
        ),
        ("void cutlass::Kernel2<cutlass_80_simt_sgemm_128x64>(T1::Params)", "cutlass_80_simt_sgemm_128x64"),
        ("std::enable_if<!T7, void>::type internal::gemvx::kernel<int, float>(T13)", "gemvx"),
        ("void (anonymous namespace)::softmax_warp<float>(float*)", "softmax_warp"),
        ("_ZN4demo11scale_storeIfEEvPT_", "scale_store"),
        ("triton_poi_fused_add_relu_12", "triton: add_relu"),
        ("Conv_0 + Relu_1", "Conv_0 + Relu_1"),
    ],
)
def test_short_names(name, short):
    assert short_name(name) == short


def test_a_large_change_that_noise_hides_is_pointed_out():
    steady = summed({"k": (400, 4)}, iterations=4, iteration_us=[100, 100, 100, 100])
    shaken = summed({"k": (800, 4)}, iterations=4, iteration_us=[100, 60, 140, 260])
    assert "too_noisy" in {finding.code for finding in journey_of(steady, shaken).summary.findings}
    assert "too_noisy" not in {finding.code for finding in journey_of(shaken, shaken).summary.findings}


def test_the_cpu_is_another_device():
    host, device = summed({"k": (9, 1)}, on_host=True), summed({"k": (3, 1)}, device="H100 SXM")
    assert journey_of(host, device).summary.findings[0].code == "different_device"


def test_rows_that_outlast_their_step_are_not_offered_as_the_cause():
    before, after = summed({"k": (5000, 1), "j": (10, 1)}), summed({"k": (4000, 1), "j": (200, 1)})
    summary = journey_of(before, after, ("latency.csv", latencies({"a": 1, "b": 3})), iterations=[1]).summary
    assert "The largest known regression: j" in str(summary.headline)
    assert "add up to more than the step" in next(
        str(one.text) for one in summary.findings if one.code == "unexplained"
    )


def test_a_long_fused_name_is_known_by_its_first_layer():
    assert short_name(" + ".join(f"encoder/block_1/layer_{n}" for n in range(5))) == "encoder/block_1/layer_0 + 4 more"


@pytest.mark.parametrize(("until", "severity"), [(20, "info"), (30, "warning")])
def test_a_regression_that_is_over_says_since_when(until, severity):
    times = {f"commit {n}": 150 if 10 <= n < until else 100 for n in range(30)}
    (finding,) = build_journey([("l.csv", latencies(times))], JourneyOptions()).summary.findings
    assert (finding.severity, "commit 20 won that time back" in str(finding.text)) == (severity, until == 20)

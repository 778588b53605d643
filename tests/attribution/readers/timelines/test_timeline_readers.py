import csv
import json
import textwrap
from pathlib import Path

import pytest

from attribution.readers.options import ReadOptions
from attribution.readers.registry import read
from attribution.readers.source import Source, UnknownFormat
from attribution.readers.summary import summarise
from attribution.readers.timelines import FORMATS
from attribution.readers.unpack import sources_from
from attribution.records.errors import AmbiguousInput, InputError
from attribution.records.trials import Trials
from tests.data import corpus
from tests.reader_fixtures import in_doubt, question_about

FIXTURES = Path(__file__).parent.parent / "fixtures"


def fixture(name):
    return read(Source(name, (FIXTURES / name).read_bytes()), ReadOptions())


def typed(text, **options):
    return read(Source("typed.csv", text.encode()), ReadOptions(**options))


def times(profile):
    return dict(zip(profile.names, profile.time_us.tolist(), strict=True))


def trace_with(change):
    trace = json.loads((FIXTURES / "torch-trace/two-steps.json").read_text())
    change(trace["traceEvents"])
    return typed(json.dumps(trace))


def test_a_kernel_belongs_to_the_outermost_operator():
    profile = fixture("torch-trace/two-steps.json")
    assert profile.operators == ["aten::linear", "aten::relu"] * 2
    assert (profile.shapes[0], profile.total_us, profile.copies.total_us) == ("64,128;256,128;256", 80, 10)
    assert (profile.iterations, profile.iteration_us, profile.readings) == (2, [100, 100], {"memory_mb": 3})


def test_a_trace_of_2021_reads_like_a_new_one():
    profile = fixture("torch-trace/layout-of-2021.json")
    assert (profile.operators, profile.shapes, profile.total_us, profile.iteration_us) == (
        ["aten::mm"],
        ["8,16;16,4"],
        12,
        [50],
    )


def test_a_cpu_trace_gives_each_operator_its_own_time():
    profile = fixture("torch-trace/cpu-only.json")
    assert times(profile) == {"aten::linear": 10, "aten::t": 5, "aten::addmm": 35, "aten::relu": 10}
    assert profile.operators == ["aten::linear"] * 3 + ["aten::relu"]
    assert (profile.launches, profile.total_us) == (0, None)


def test_an_empty_last_step_is_no_iteration():
    stub = {"ph": "X", "cat": "user_annotation", "name": "ProfilerStep#2", "tid": 1, "ts": 1200, "dur": 3}
    assert trace_with(lambda events: events.append(stub)).iterations == 2


def test_a_host_that_runs_ahead_does_not_time_the_iteration():
    def slow_device(events):
        for place, kernel in enumerate(event for event in events if event["cat"] == "kernel"):
            kernel.update(ts=1012 + 500 * place, dur=500)

    assert trace_with(slow_device).iteration_us == [1000, 1000]


def test_the_order_of_events_changes_nothing():
    profile = trace_with(list.reverse)
    assert (sorted(profile.operators), profile.iterations) == (["aten::linear"] * 2 + ["aten::relu"] * 2, 2)


def test_a_convolution_gets_its_output_from_stride_and_padding():
    def convolve(events):
        inputs = {"Input Dims": [[32, 3, 224, 224], [64, 3, 7, 7]], "Input type": ["float", "float"]}
        events[1].update(
            name="aten::conv2d", args=inputs | {"Concrete Inputs": ["", "", "", "[2, 2]", "[3, 3]", "[1, 1]", "1"]}
        )

    assert trace_with(convolve).output_shapes[0] == "32,64,112,112"


def test_a_trace_that_is_cut_short_is_refused():
    with pytest.raises(InputError, match="cut short"):
        typed((FIXTURES / "torch-trace/two-steps.json").read_text()[:-400])


@pytest.mark.parametrize(
    ("name", "launches", "total_us", "iterations"),
    [
        ("nsys-kern-sum/kernels.csv", 60, 400, None),
        ("nsys-kern-sum/console.txt", 60, 400, None),
        ("rocprof/kernels.stats.csv", 20, 1000, None),
        ("op_statistic/op_statistic.csv", 26, 1000, None),
        ("onnxruntime/two-runs.json", 4, 680, 2),
        ("openvino/counters.txt", 2, 1750, 1),
        ("trtexec/profile.json", 3, 200, 1),
    ],
)
def test_sums(name, launches, total_us, iterations):
    profile = fixture(name)
    assert (profile.launches, profile.total_us, profile.iterations) == (launches, pytest.approx(total_us), iterations)


def test_nsys_takes_its_unit_from_the_header():
    assert typed("Time (%),Total Time (ms),Instances,Name\n100,1.5,3,k\n").total_us == 1500


@pytest.mark.parametrize(
    "text",
    ["Time (%),Total Time (ns),Num Calls,Name\n100,5,3,cudaMalloc\n", "Name,Calls,TotalDurationNs\nhipMemcpy,2,50\n"],
)
def test_api_statistics_are_not_taken_for_kernels(text):
    with pytest.raises(UnknownFormat, match="kernels"):
        typed(text)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("auto_tune_result/tune_result.json", {"stem/Conv2D": 100, "block/Mul + block/Add": 10, "head/Cast": 0}, 69),
        ("aoe_result/cann-6.json", {"stem": 80.5}, 50.5),
        ("aoe_result/cann-8.json", {"stem": 100, "head": 30}, 60),
        ("operator-table/operators.csv", {"attention": 12_500, "norm": 3500}, 4500),
    ],
)
def test_operators_before_and_after(name, before, after):
    first, second = fixture(name).steps
    assert (times(first.profile), second.profile.total_us) == (before, after)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("nvidia-smi/samples.csv", {"power_w": 65, "peak_power_w": 70, "memory_mb": 4096}),
        ("npu_smi_info/npu-smi.txt", {"power_w": 240.5, "peak_power_w": 240.5, "memory_mb": 41_000}),
        ("precision_compare/compare.csv", {"cosine": 0.9875}),
        ("fusion_result/back-to-back.json", {"fusions": 6}),
    ],
)
def test_readings(name, values):
    assert fixture(name).values == values


def test_step_trace_time_gives_each_step():
    (steps,) = fixture("step_trace_time/step_trace_time.csv").breakdowns.values()
    assert [(step.compute_us, step.step_us) for step in steps] == [(490.5, 1000), (509.5, 1000)]


def test_a_clusters_step_trace_gives_each_ranks_steps_in_order():
    rows = ["10,rank,0,4", "9,rank,0,3", "9,rank,1,5", "10,rank,1,6", '9,stage,"(0, 1)",5']
    text = "Step,Type,Index,Computing,Communication(Not Overlapped),Overlapped,Free\n" + ",0,0,0\n".join([*rows, ""])
    found = {rank: [step.step_us for step in steps] for rank, steps in typed(text).breakdowns.items()}
    assert found == {0: [3, 4], 1: [5, 6]}


def test_a_table_of_steps_keeps_its_notes_and_converts_its_units():
    stock, half = fixture("step-table/steps.csv").steps
    assert (stock.note, stock.readings.values) == ("as exported", {"latency_ms": 50.5, "memory_mb": 2048, "cosine": 1})
    assert half.readings.values["power_w"] == 12.5


@pytest.mark.parametrize(
    "text",
    [
        "Stage;Latency [µs]\nstock;1500,0\ntuned;500,0\n",
        "step,latency\nstock,1.5 ms\ntuned,500 us\n",
        "步骤,耗时(ms)\nstock,1.5\ntuned,0.5\n",
        "step,name,time_s,speedup\n1,stock,0.0015,1x\n2,tuned,0.0005,3x\n",
        "step,FPS\nstock,666.66667\ntuned,2000\n",
        "stock\t1.5\ntuned\t0.5\n",
        "step,latency_us,\nstock,1 500,\ntuned,400,\nTUNED,600,\nTotal,2500,\n",
    ],
)
def test_steps_as_people_type_them(text):
    steps = typed(text).steps
    assert {step.name: step.readings.values["latency_ms"] for step in steps} == pytest.approx(
        {"stock": 1.5, "tuned": 0.5}
    )


def test_a_latency_with_no_unit_is_asked_about():
    text = "step,latency\nstock,142\ntuned,76\n"
    with pytest.raises(AmbiguousInput) as asked:
        typed(text)
    assert asked.value.option == "unit"
    assert typed(text, unit="us").steps[0].readings.values["latency_ms"] == pytest.approx(0.142)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("step,latency_ms\nstock,2 min\ntuned,1\n", "'min' is not a unit of latency"),
        ("operator;before_ms;after_ms\nconv;125;42\ntotal;1.200;450\n", "conv takes longer than the total"),
    ],
)
def test_a_doubtful_cell_is_not_guessed_at(text, message):
    with pytest.raises(InputError, match=message):
        typed(text)


def test_a_spreadsheets_total_and_grouped_digits_change_no_sum():
    assert typed("Name;Calls;TotalDurationNs\nk;1.000;900.000\nTotal;1.000;900.000\n").total_us == 900


def test_a_repeated_latency_counts_by_its_median():
    assert fixture("latency-list/latency.csv").steps[1].readings.values == {"latency_ms": 8.5}


@pytest.mark.parametrize(
    "text",
    [
        "step,block_m,latency_ms\n1,32,5.0\n2,64,4.0\n3,128,4.5\n",
        "stage,warps,time_ms\n1,4,5.0\n2,4,4.0\n2,8,4.5\n",
        "name,block_m,latency_ms\na,32,5.0\nb,64,4.0\n",
        "operator,block_m,baseline_ms,tuned_ms\nmatmul,32,5.0,4.0\nmatmul,64,5.0,3.0\n",
    ],
)
def test_a_tuners_table_is_left_to_the_table_reader(text):
    assert not any(candidate.recognises(Source("log.csv", text.encode())) for candidate in FORMATS)
    if "baseline" not in text:
        assert isinstance(typed(text), Trials)


@pytest.mark.parametrize("folder", ["profilers", "ascend"])
def test_public_files_give_their_totals(folder):
    ours = {candidate.name for candidate in FORMATS}
    with corpus(f"{folder}/MANIFEST.tsv").open(encoding="utf-8") as manifest:
        rows = [
            row for row in csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE) if row["format"] in ours
        ]
    assert rows
    for row in rows:
        found = summarise(read(next(sources_from(corpus(f"{folder}/{row['file']}"))), ReadOptions()))
        assert found["format"] == row["format"]
        assert found["total_us"] == (pytest.approx(float(row["total_us"])) if row["total_us"] else None), row["file"]


@pytest.mark.parametrize(
    "text",
    [
        "| Step | ms/iter |\n|:--|--:|\n| stock | 1.5 ± 0.1 |\n| **tuned** | **0.5** |\n",
        "step,p50 (ms),mean (ms),p99 (ms),power_w\nstock,1.5,1.9,3,TBD\ntuned,0.5,0.9,2,14\n",
    ],
)
def test_steps_in_other_words(text):
    assert [step.readings.values["latency_ms"] for step in typed(text).steps] == [1.5, 0.5]


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("version,latency_ms\nnaive,1.5\ntiled,0.5\n", "version"),
        ("commit,time_ms,power_w\n1a2b3c4,1.5,14\nffe0123,0.5,15\n", "commit"),
        ("Method,Inference time (milliseconds),date\nstock,1.5,2026-01-02\ntuned,0.5,2026-01-03\n", "Method"),
        ("时间,方案,平均推理时延（毫秒）\n1月2日,stock,1.5\n1月3日,tuned,0.5\n", "方案"),
    ],
)
def test_rows_that_could_be_steps_or_trials_are_asked_about(text, label):
    doubts = {column.name: str(column.doubt) for column in question_about(typed(text)).table.columns}
    assert "steps of a journey" in doubts[label]
    assert in_doubt(typed(text, params=[label])) == []
    assert [step.readings.values["latency_ms"] for step in typed(text, kind="steps").steps] == [1.5, 0.5]


@pytest.mark.parametrize(
    "text",
    [
        "算子名称,优化前耗时(ms),优化后耗时(ms),提升\nfull attention,6,2,3\nnorm,3,已融合,\n整网,9,2,4.5\n",
        "op,type,before,after\nfull attention,MHA,6 ms,2 ms\nnorm,LN,3 ms,fused\nEnd-to-end latency,,9 ms,2 ms\n",
        "op,before_ms,after_ms\nfull attention,6,2\nnorm,3,\n,9,2\n",
        "op,before_ms,after_ms\nfull attention,6,2\nnorm,3,\nmodel,9,2\nTotal,18,4\n",
    ],
)
def test_a_total_is_never_counted_as_an_operator(text):
    before, after = typed(text).steps
    assert (times(before.profile), times(after.profile)) == (
        {"full attention": 6000, "norm": 3000},
        {"full attention": 2000},
    )
    assert [step.readings.values["latency_ms"] for step in (before, after)] == [9, 2]


@pytest.mark.parametrize(
    "text",
    [
        "Time\tTotal Time\tInstances\tName\n75%\t1.500 ms\t3\tscale rows\n25%\t500.000 μs\t1\tfill\n",
        "warming up\n"
        * 1000
        + " Time (%)  Total Time (ns)  Instances  Name\n --------  ---------------  ---------  ----\n"
        "     75.0          1,500,000        3  scale rows\n     25.0          500,000          1  fill\n \nnext\n",
        "| NAME | DOMAIN | CALLS | DURATION (nsec) |\n|---|---|---|---|\n| hipFree | HIP_API | 9 | 7000 |\n"
        + "| scale rows | KERNEL_DISPATCH | 3 | 1500000 |\n| fill | KERNEL_DISPATCH | 1 | 500000 |\n" * 2,
        "Name,Calls,TotalDurationNs\nscale rows [clone .kd],3,1500000\nfill.kd,1,500000\n",
        "Instances,Name,Total Time （ns）\n3,scale rows,1500000\n1,fill,500000\n",
    ],
    ids=["nsys window", "nsys console", "rocprofv3 summary", "rocprof", "nsys rearranged"],
)
def test_summaries_as_the_tools_show_them(text):
    profile = typed(text)
    assert (times(profile), profile.launches) == (pytest.approx({"scale rows": 1500, "fill": 500}), 4)


def test_npu_smi_may_be_indented():
    text = next((FIXTURES / "npu_smi_info").iterdir()).read_text()
    assert typed(textwrap.indent(text, "    ")).values == typed(text).values


def test_a_kernel_queued_before_the_recording_belongs_to_no_step():
    def add_leftover(events):
        for event in events:
            if "correlation" in event.get("args", {}):
                event["args"]["correlation"] += 10
        kernel = next(event for event in events if event.get("cat") == "kernel")
        events.append(kernel | {"name": "leftover", "args": kernel["args"] | {"correlation": 1}})

    assert trace_with(add_leftover).iteration_of.tolist() == [0, 0, 1, 1, -1]


def test_a_layer_with_no_name_keeps_its_time():
    assert times(typed('[{"count": 2}, {"name": null, "timeMs": 4, "averageMs": 2}]')) == {"unnamed": 2000}

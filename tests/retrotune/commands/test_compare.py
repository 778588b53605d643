import json
import shutil
import subprocess
import sys

import pytest

from retrotune import cli
from tests.data import PUBLISHED, RECORDED, ROOT, corpus

RESNET = sorted(RECORDED.glob("resnet50-*.gz"))
LATENCY = ["--latency", RECORDED / "resnet50-latency.csv"]


@pytest.fixture
def compare(capsys):
    def run(*arguments, status=0):
        assert cli.run(["compare", *map(str, arguments), "--json"]) == status
        printed = capsys.readouterr()
        return printed.err if status == 2 else json.loads(printed.out)

    return run


def texts(report, code):
    return [finding["text"] for finding in report["findings"] if finding["code"] == code]


def kernel_speedup(report):
    return report["steps"][0]["kernel_us"] / report["steps"][-1]["kernel_us"]


def test_resnet_fp16_is_slower_because_of_batch_norms_launches(compare):
    report = compare(*RESNET, *LATENCY)
    fp32, fp16, *_ = report["steps"]
    assert (fp16["step_us"], fp16["step_basis"], fp16["outcome"]) == (pytest.approx(6672.5), "unprofiled", "slower")
    assert fp16["kernel_us"] / fp32["kernel_us"] == pytest.approx(11_521.538 / 16_836.053)
    assert "batch_norm, from 53 to 159" in texts(report, "host_bound")[0]
    assert [step["launches"] for step in report["steps"]] == [239, 347, 282, 106]
    (fused,) = [change for change in report["changes"] if change["kind"] == "fused"]
    assert (fused["to_step"], fused["before_launches"] - fused["after_launches"]) == ("resnet50-4-fused", 176)
    for before, after in zip(report["steps"], report["steps"][1:], strict=False):
        moved = sum(row["after_us"] - row["before_us"] for row in report["changes"] if row["to_step"] == after["name"])
        assert moved == pytest.approx(after["step_us"] - before["step_us"])


def test_a_verdict_from_profiled_time_says_so(compare):
    report = compare(*RESNET[:2], "--fail-over", "5%")
    assert report["steps"][0]["step_basis"] == "profiled"
    assert texts(report, "profiled_time")


def test_the_gate_sets_the_exit_status_and_the_markdown_says_why(compare, tmp_path):
    compare(*RESNET[:2], *LATENCY, "--fail-over", "15%")
    compare(*RESNET[:2], *LATENCY, "--fail-over", "5%", "--markdown", tmp_path / "comment.md", status=1)
    comment = (tmp_path / "comment.md").read_text()
    assert comment.startswith("## Performance: failed")
    assert "| batch_norm | faster | 1.41 ms | 1.38 ms | −30.6 µs | 53 → 159 |" in comment


def test_published_targets_are_met_by_the_last_step_only(compare):
    targets = ["--target", "latency_ms<=80", "--target", "power_w<=15"]
    report = compare(PUBLISHED / "edge-model-journey.csv", *targets)
    assert [step["met"] for step in report["steps"]] == [[False, None]] * 3 + [[True, True]]
    unmeasured = compare(PUBLISHED / "edge-model-journey.csv", "--target", "cosine>=0.99", status=1)
    assert [(target["name"], target["met"]) for target in unmeasured["targets"]] == [("cosine", None)]


def test_published_operators_leave_most_of_the_gain_unexplained(compare):
    report = compare(PUBLISHED / "diffusion-before-after.csv")
    moved = {row["label"]: (row["kind"], row["after_us"] - row["before_us"]) for row in report["changes"]}
    assert moved == {
        "self-attention": ("changed", -83_000),
        "convolution": ("changed", -57_000),
        "Unexplained": ("unexplained", -610_000),
    }
    assert "140 ms of the 750 ms" in texts(report, "unexplained")[0]


def test_steps_in_files_of_one_name_take_their_folders_names(compare, tmp_path):
    for folder, trace in zip(("main", "branch"), RESNET, strict=False):
        (tmp_path / folder).mkdir()
        shutil.copy(trace, tmp_path / folder / "trace.json.gz")
    shutil.copy(RECORDED / "ceilings.nvidia-smi.csv", tmp_path / "branch")
    by_file = compare(tmp_path / "main/trace.json.gz", tmp_path / "branch/trace.json.gz")
    by_folder = compare(tmp_path / "main", tmp_path / "branch")
    assert [step["name"] for report in (by_file, by_folder) for step in report["steps"]] == ["main", "branch"] * 2
    assert by_folder["steps"][1]["readings"]["peak_power_w"] == 493.3


def test_a_latency_file_may_have_a_header_and_is_in_milliseconds(compare, tmp_path):
    (tmp_path / "ms.csv").write_text("name,latency\nresnet50-4-fused,3\nsome other step,9\n")
    assert [step["step_us"] for step in compare(RESNET[3], "--latency", tmp_path / "ms.csv")["steps"]] == [3000]


def test_a_step_with_no_time_is_named(compare, tmp_path):
    (tmp_path / "steps.csv").write_text("step,latency_ms,power_w\nstock,3,\nplanned,,12\n")
    report = compare(tmp_path / "steps.csv")
    assert (texts(report, "untimed_step"), report["steps"][0]["readings"]) == (
        ["Left out because they have no time: planned."],
        {"latency_ms": 3},
    )


def test_a_step_does_not_differ_from_itself(compare):
    report = compare(RESNET[3], RESNET[3], "--fail-over", "0%")
    assert {row["after_us"] - row["before_us"] for row in report["changes"]} == {0}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([PUBLISHED / "synergy.csv"], "synergy.csv: this is not a profile"),
        ([*RESNET[:2], "--iterations", "1,2,3"], "3 counts of iterations for 2 steps"),
        ([*RESNET[:2], "--iterations", "0"], "whole numbers above 0"),
        ([RESNET[3], "--fail-over", "5%"], "needs two steps"),
    ],
)
def test_bad_usage_is_explained(compare, arguments, message):
    assert message in compare(*arguments, status=2)


def test_comparing_traces_loads_no_heavy_library():
    heavy = "{'pandas', 'bokeh', 'django'} & set(sys.modules)"
    script = f"import sys; from retrotune.cli import run; sys.exit(run(sys.argv[1:]) or bool({heavy}))"
    assert (
        subprocess.run(
            [sys.executable, "-c", script, "compare", *RESNET[2:], *LATENCY], cwd=ROOT, capture_output=True
        ).returncode
        == 0
    )


@pytest.mark.parametrize(
    ("files", "iterations", "speedup", "launches"),
    [
        (["ascend/op_summary/add4_torch_unfused.csv", "ascend/op_summary/add4_ascendc_fused.csv"], "700", 1.46, [3, 1]),
        (["profilers/ncu-raw/b200_sdpa_flash.csv", "profilers/ncu-raw/b200_sdpa_cudnn.csv"], "16,8", 3.31, [1, 2]),
    ],
)
def test_public_pairs_with_unequal_launches_need_their_iterations(compare, files, iterations, speedup, launches):
    steps = [corpus(file) for file in files]
    assert "--iterations" in compare(*steps, status=2)
    report = compare(*steps, "--iterations", iterations)
    assert (round(kernel_speedup(report), 2), [step["launches"] for step in report["steps"]]) == (speedup, launches)
    assert any(row["kind"] == "fused" for row in report["changes"]) == (launches == [3, 1])


def test_the_public_divide_was_limited_by_the_scalar_pipe(compare):
    report = compare(
        corpus("ascend/op_summary/div_ascendc_custom.csv"), corpus("ascend/op_summary/div_torch_builtin.csv")
    )
    assert "from the scalar" in texts(report, "bottleneck_shift")[0]


def test_the_public_traces_ran_on_different_devices(compare):
    report = compare(*sorted(corpus("profilers/torch-trace").glob("hta_diff_*")))
    assert "V100" in texts(report, "different_device")[0]


def test_the_public_renamed_kernels_all_match(compare):
    changes = compare(*sorted(corpus("profilers/ncu-csv").glob("clima_*")))["changes"]
    assert [row["after"][0].replace("_mod", "") == row["before"][0] for row in changes] == [True] * 6


def test_the_public_auto_tune_result(compare):
    report = compare(*corpus("ascend/auto_tune_result").glob("*.json"))
    assert [step["kernel_us"] for step in report["steps"]] == [34_237, 23_250]


@pytest.mark.parametrize(
    "text",
    [
        "Precision,Batch,Time (ms)\nFP32,8,9\nFP16,8,3\n",
        "Layer,FP32 (ms),FP16 (ms)\nattention,6,2\nnorm,3,1\n",
        ",FP32_ms,FP16_ms\nattention,6,2\nnorm,3,1\n",
    ],
)
def test_a_table_that_could_be_a_tuners_is_read_as_steps(compare, tmp_path, text):
    (tmp_path / "table.csv").write_text(text)
    steps = compare(tmp_path / "table.csv")["steps"]
    assert {step["name"]: step["step_us"] or step["kernel_us"] for step in steps} == {"FP32": 9000, "FP16": 3000}


def test_steps_called_before_and_after_get_a_plain_headline(compare):
    assert compare(PUBLISHED / "diffusion-before-after.csv")["headline"].startswith("Now 2.67× faster than before (")


def test_an_earlier_step_does_not_pass_for_a_last_one_with_no_time(compare, tmp_path):
    (tmp_path / "steps.csv").write_text("step,latency_ms\nstock,90\nFP16,70\nINT8,n/a\n")
    assert compare(tmp_path / "steps.csv", "--target", "latency_ms<=80", status=1)["targets"][0]["met"] is None
    assert "INT8" in compare(tmp_path / "steps.csv", "--fail-over", "5%", status=1)["gate"]["text"]


@pytest.mark.parametrize(
    "text", ["Name,Calls,Total Duration Ns\ngemm,2,900\nfill,4,100\n", "op,time_ms\nmm,9\nadd,1\n"]
)
def test_kernels_are_never_taken_for_steps(compare, tmp_path, text):
    (tmp_path / "kernels.csv").write_text(text)
    assert "not a profile or a table of steps" in compare(tmp_path / "kernels.csv", status=2)

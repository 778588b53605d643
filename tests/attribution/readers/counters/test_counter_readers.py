import csv
from pathlib import Path

import numpy as np
import pytest

from attribution.hardware.bottleneck import verdict_of
from attribution.hardware.launches import counters_of
from attribution.readers.counters.parts import join_parts
from attribution.readers.options import ReadOptions
from attribution.readers.registry import read
from attribution.readers.source import Source
from attribution.records.errors import InputError
from tests.data import RECORDED, corpus

FIXTURES = Path(__file__).parent.parent / "fixtures"
OURS = ("ncu-", "op_summary", "kernel_details", "msprof_op_OpBasicInfo")


def record(path, **options):
    return read(Source(path.name, path.read_bytes()), ReadOptions(**options))


def of_text(text, name="file.csv"):
    return read(Source(name, text.encode()), ReadOptions())


def test_details_units_change_between_launches():
    profile = record(FIXTURES / "ncu-csv/details.csv")
    assert profile.time_us == pytest.approx([125.5, 1250])
    assert profile.counters["memory_util"] == pytest.approx([0.962, 0.12])
    assert profile.counters["dram_bytes"][0] == pytest.approx(1.5e12 * 125.5e-6)


def test_details_after_long_program_output_and_in_a_german_locale():
    text = (FIXTURES / "ncu-csv/details.csv").read_text().replace('"125.50"', '"1.125,50"').replace('"1.25"', '"1,25"')
    profile = of_text("==PROF== Connected\n" + "iteration, done\n" * 6000 + text)
    assert profile.time_us == pytest.approx([1125.5, 1250])


def test_raw_counts_a_fused_multiply_add_twice():
    profile = record(FIXTURES / "ncu-raw/raw.csv")
    assert (profile.device, profile.labels["precision"][0]) == ("NVIDIA A100-SXM4-40GB", "vector_fp32")
    assert (profile.counters["flops"][0], profile.counters["dram_bytes"][0]) == pytest.approx((5e8, 1e8))


def test_raw_without_its_units_is_refused():
    lines = (FIXTURES / "ncu-raw/raw.csv").read_text().splitlines()
    with pytest.raises(InputError, match="row of units"):
        of_text("\n".join([lines[0], *lines[2:]]))


def test_text_gives_l1_as_a_share_of_the_whole_launch():
    profile = record(FIXTURES / "ncu-text/report.txt")
    assert (profile.names, profile.total_us, profile.counters["blocks"][0]) == (["transpose(float *, int)"], 1000, 4096)
    assert profile.counters["l1_util"][0] == pytest.approx(0.85, abs=1e-4)


def test_a_failed_nsight_run_says_what_the_tool_reported():
    with pytest.raises(InputError, match=r"failed.csv: .*no kernel.*ERR_NVGPUCTRPERM"):
        of_text("==PROF== Connected to process 1\n==ERROR== ERR_NVGPUCTRPERM - no permission\n", "failed.csv")


@pytest.mark.parametrize(
    ("launch", "bottleneck"),
    [
        ("conv2d-0-before", "scalar"),
        ("conv2d-0-after", "latency"),
        ("conv2d-4-before", "parallelism"),
        ("conv2d-4-after", "parallelism"),
        ("matmul-0-before", "parallelism"),
        ("matmul-0-after", "dram"),
        ("matmul-4-before", "l2"),
        ("matmul-4-after", "l2"),
    ],
)
def test_the_three_exports_of_one_launch_agree(launch, bottleneck):
    forms = [
        counters_of(record(RECORDED / f"{launch}.{end}"), [0]) for end in ("ncu-raw.csv", "ncu-details.csv", "ncu.txt")
    ]
    assert [verdict_of(counters).bottleneck for counters in forms] == [bottleneck] * 3
    for name in ("instructions", "dram_bytes", "l1_util", "occupancy", "blocks"):
        assert [counters[name] for counters in forms] == pytest.approx([forms[0][name]] * 3, rel=0.04)


def test_op_summary_keeps_communication_apart_and_drops_garbage():
    profile = record(FIXTURES / "op_summary/op_summary.csv")
    assert (profile.total_us, profile.communication.tolist()) == (425.75, [False, False, False, True])
    assert profile.shapes[0] == "1024,2048;4096,2048"
    np.testing.assert_array_equal(profile.counters["load_util"], [0.61, 0.93, np.nan, np.nan])


def test_kernel_details_marks_its_steps():
    profile = record(FIXTURES / "kernel_details/kernel_details.csv")
    assert (profile.iterations, profile.iteration_of.tolist(), profile.operators) == (2, [0, 0, 1], [None] * 3)


def test_each_msprof_folder_is_one_profile_weighted_by_core_time():
    parts = [(f"{folder}/{path.name}", record(path)) for folder in "ab" for path in (FIXTURES / "msprof_op").iterdir()]
    first, second = (profile for _, profile in join_parts(parts))
    assert (first.source, second.source, first.names, first.total_us) == ("a", "b", ["softmax_custom"], 102.5)
    assert first.counters["scalar_util"][0] == pytest.approx(0.99 * 0.30 + 0.01 * 0.99)
    assert (first.counters["active_cores"][0], first.counters["cores"][0], first.notes) == (2, 4, [])


def test_a_nersc_file_has_a_rate_per_kernel():
    blur, gemm = record(FIXTURES / "roofline-data/two_kernels.txt").points
    assert (str(blur.label), blur.attainable_gflops, blur.bound, blur.caches[0].intensity) == (
        "blur, 3x3",
        20,
        "memory",
        0.5,
    )
    assert (str(gemm.label), gemm.share_of_roof, gemm.bound) == ("gemm #2", 0.8, "compute")


def test_an_mperf_file_has_a_rate_per_level_whatever_the_order_of_its_lines():
    text = "memroofs 12 4\nmem_roof_names 'L2' 'DRAM'\ncomproofs 10\nAI_DRAM 2\nAI_L2 1\nFLOPS 3 5\n"
    (point,) = of_text(text, "roofline.txt").points
    assert (point.intensity, point.gflops, point.caches[0].gflops, point.attainable_gflops) == (2, 5, 3, 8)


def test_rates_that_do_not_pair_with_intensities_are_refused():
    with pytest.raises(InputError, match="do not pair up"):
        of_text("memroofs 4\ncomproofs 10\nAI 2 3\nFLOPS 3\n", "roofline.txt")


@pytest.mark.parametrize(
    ("name", "options", "gflops", "main_memory"),
    [
        ("ert/roofline.json", {}, {"GFLOPs": 210.5}, 45.25),
        ("clpeak/board.log", {}, {"FP32": 300.5}, 17.25),
        ("clpeak/board.log", {"device": "board cpu"}, {"FP32": 60.25}, 9.5),
        ("rocprof-roofline/roofline.csv", {}, {"FP64": 10000.5, "FP32": 20000.5, "FP16": 150000.5}, 1200.5),
        ("ceilings/ceilings.json", {}, {"FP16": 280_500}, 1400.5),
    ],
)
def test_measured_peaks(name, options, gflops, main_memory):
    roofs = record(FIXTURES / name, **options).roofs
    assert (roofs.gflops, roofs.gb_per_s[roofs.main_memory]) == (gflops, main_memory)


def test_a_launch_table_keeps_types_and_a_log_with_ids_is_not_one():
    table = record(FIXTURES / "launch-table/mixes.config.csv")
    assert table.configs["1"] == {"block_m": 64, "split_k": True, "layout": "column"}
    assert len(of_text("id,block_m,latency_ms\n0,32,1.5\n1,64,1.25\n").time_us) == 2


@pytest.mark.parametrize("folder", ["profilers", "ascend"])
def test_public_files_match_their_manifest(folder):
    with corpus(f"{folder}/MANIFEST.tsv").open() as manifest:
        rows = [row for row in csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE) if row["rows"]]
    ours = [row for row in rows if row["format"].startswith(OURS)]
    assert len(ours) > 10
    for row in ours:
        profile = record(corpus(f"{folder}/{row['file']}"))
        total = pytest.approx(float(row["total_us"]), rel=1e-6) if row["total_us"] else None
        assert (profile.launches, profile.total_us) == (int(row["rows"]), total), row["file"]


@pytest.mark.parametrize(("last_model", "steps"), [(1, 2), (2, None)])
def test_op_summary_takes_one_models_inferences_as_steps(last_model, steps):
    header = "Model ID,Infer ID,Op Name,OP Type,Task Type,Task Duration(us)\n"
    profile = of_text(f"{header}1,1,conv,Conv2D,AI_CORE,5\n{last_model},2,conv,Conv2D,AI_CORE,7\n")
    assert profile.iterations == steps


def test_a_310p_has_one_row_for_all_its_cores():
    files = {
        "OpBasicInfo.csv": "Op Name,Op Type,Task Duration(us),Block Dim,\nmatmul_custom,AiCore,120.5,8,\n",
        "PipeUtilization.csv": "aic_time(us),aic_total_cycles,aic_cube_ratio,aic_scalar_ratio,aic_mte2_ratio,\n"
        "118.0,1019520,0.20,0.10,0.92,\n",
        "Memory.csv": "aic_time(us),aic_total_cycles,aic_main_mem_read_bw(GB/s),aic_main_mem_write_bw(GB/s),\n"
        "118.0,1019520,90,10,\n",
        "Arithmetic.csv": "aic_time(us),aic_total_cycles,aic_cube_fops,aic_vec_fops,\n118.0,1019520,900,7,\n",
        "L2Cache.csv": "aic_l2_cache_hit_rate(%),\n71.2,\n",
    }
    ((_, profile),) = join_parts((f"op/{name}", of_text(text, name)) for name, text in files.items())
    counters = counters_of(profile, [0])
    assert (verdict_of(counters).bottleneck, counters["load_util"], counters["flops"]) == ("transfer", 0.92, 907)
    assert (counters["l2_hit_rate"], counters["global_bytes"]) == pytest.approx((0.712, 100 * 2**30 * 118e-6))


@pytest.mark.parametrize(
    ("advice", "counter"),
    [
        ("FP64 is the highest-utilized pipeline (88.0%) based on active cycles.", "fp64_util"),
        ("FP64 is the highest-utilized pipeline (88.0%) based on elapsed cycles in the workload.", "fp64_util"),
        ("ALU is the highest-utilized pipeline (88.0%) based on active cycles.", "integer_util"),
        ("Shared is the highest-utilized pipeline (88.0%). It's dominated by its FP64 sub-pipeline.", "fp64_util"),
        ("Shared FMA Heavy is the highest-utilized pipeline (88.0%). It's dominated by its FMA Heavy.", "vector_util"),
    ],
)
def test_the_details_page_names_the_busiest_pipe(advice, counter):
    header = '"ID","Process ID","Kernel Name","Metric Name","Metric Unit","Metric Value","Rule Description"\n'
    profile = of_text(f'{header}"0","1","k","Duration","us","10",""\n"0","1","k","","","","{advice}"\n')
    assert {name: values[0] for name, values in profile.counters.items()} == pytest.approx({counter: 0.88})


def test_a_910c_is_known_by_its_two_dies_which_share_one_power_reading():
    readings = record(FIXTURES / "npu_smi_info/two_dies.txt")
    assert (readings.device, readings.values["power_w"], readings.values["memory_mb"]) == ("Ascend 910C", 480, 42_886)

import csv
import shutil

import numpy as np
import pytest

import retrotune
from attribution.hardware.kernels import kernels_of
from attribution.hardware.launches import counters_of
from attribution.readers.counters.parts import join_parts
from attribution.readers.files import read_records
from attribution.readers.options import ReadOptions
from attribution.records.errors import InputError
from attribution.records.profile import Profile
from attribution.records.profile_store import decode_profile, encode_profile
from hwmodel.amd import facts
from tests.data import corpus
from tests.reader_fixtures import FOLDER

TRACE = FOLDER / "rocprofv3-kernel-trace/41_kernel_trace.csv"
COUNTERS = FOLDER / "rocprofv3-counters/41_counter_collection.csv"
AGENTS = FOLDER / "rocprofv3-agent-info/41_agent_info.csv"
PMC, SYSINFO = FOLDER / "rocprof-compute-pmc/pmc_perf.csv", FOLDER / "rocprof-compute-sysinfo/sysinfo.csv"


def profiles(*paths, **options):
    records = join_parts(read_records(paths, ReadOptions(**options)))
    return [record for _, record in records if isinstance(record, Profile)]


def codes(profile):
    return [note.code for note in profile.notes]


def saved(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_a_trace_counts_blocks_and_keeps_every_nanosecond():
    (profile,) = profiles(TRACE)
    assert profile.time_us.tolist() == [2.003, 1000]
    assert profile.counters["blocks"].tolist() == [16, 1024]
    assert profile.counters["registers"].tolist() == [8, 128]


@pytest.mark.parametrize("paths", [(TRACE, COUNTERS, AGENTS), (FOLDER / "rocpd/41_results.db",)])
def test_one_run_gives_one_profile_with_a_verdict_and_a_roof(paths):
    (profile,) = profiles(*paths)
    assert (profile.device, profile.launches, profile.total_us) == ("AMD Instinct MI300X", 2, 1002.003)
    counters = counters_of(profile, [1])
    assert (counters["matrix_util"], counters["dram_bytes"]) == pytest.approx((0.9, 1_050_000 * 1024))
    matmul = next(kernels_of(profile, ReadOptions()))
    assert (matmul.point.basis, matmul.point.bottleneck) == ("measured", "matrix")
    assert (matmul.point.gflops, matmul.point.attainable_gflops) == pytest.approx((1_024_000, 1_307_400))


def test_counters_alone_ask_for_the_gpu_and_take_it_by_name():
    (alone,), (named,) = profiles(COUNTERS), profiles(COUNTERS, device="MI300X")
    assert (codes(alone), "matrix_util" in alone.counters, "dram_bytes" in alone.counters) == (["amd.no_gpu"], 0, 0)
    assert named.counters["matrix_util"] == pytest.approx([0.9])


def test_the_profilers_gpu_wins_over_another_that_is_named():
    (profile,) = profiles(COUNTERS, AGENTS, device="MI210")
    assert (profile.device, profile.counters["cores"][0]) == ("AMD Instinct MI300X", 304)


def test_a_partition_has_its_own_size_and_not_the_cards_roofs(tmp_path):
    agents = saved(tmp_path / AGENTS.name, AGENTS.read_text().replace("8,304", "4,152"))
    (profile,) = profiles(COUNTERS, agents)
    assert (profile.device, profile.counters["cores"][0], "dram_util" in profile.counters) == ("gfx942", 152, False)


def test_the_profilers_own_cycles_do_not_dilute_a_short_kernel():
    (profile,) = profiles(PMC, SYSINFO)
    counters = counters_of(profile, [0])
    assert (profile.names, profile.device) == (["copy(double*, double*)"], "gfx90a")
    assert counters["vector_util"] == pytest.approx(1_768_000 / (104 * 100 * 1700))
    assert counters["dram_util"] == pytest.approx(1408 / 1638.4)


def test_valu_utilization_is_not_taken_for_a_busy_share():
    (profile,) = profiles(FOLDER / "rocprof-v1/results.csv")
    assert profile.names == ["stencil(float*, int)", "norm"]
    assert profile.counters["vector_util"] == pytest.approx([0.855, 0.1025])


def test_passes_are_joined_and_two_runs_are_not(tmp_path):
    header, *rows = COUNTERS.read_text().splitlines(keepends=True)
    for side in ("before", "after"):
        saved(tmp_path / side / "pmc_1/host/41_counter_collection.csv", "".join([header, *rows[:3]]))
        saved(tmp_path / side / "pmc_2/host/57_counter_collection.csv", "".join([header, rows[0], *rows[3:]]))
        shutil.copy(AGENTS, tmp_path / side / "pmc_1/host")
        saved(tmp_path / f"{side}.csv", COUNTERS.read_text())
    found = profiles(tmp_path)
    assert [len(profile) for profile in found] == [1] * 4
    assert [profile.counters["matrix_util"][0] for profile in found if "dram_util" in profile.counters] == [0.9, 0.9]


def test_a_counter_that_two_passes_of_one_file_repeat_is_not_doubled(tmp_path):
    text = COUNTERS.read_text()
    again = text.splitlines()[-1].replace("17000000", "17000001")
    (profile,) = profiles(saved(tmp_path / "pmc_perf.csv", f"{text}{again}\n"))
    assert profile.counters["dram_write_bytes"] == pytest.approx([49_999.5 * 1024])


def test_vector_flops_are_no_total_while_the_matrix_unit_is_unaccounted_for(tmp_path):
    def flops(**more):
        counted = {f"SQ_INSTS_VALU_{step}_F32": 10 for step in ("ADD", "MUL", "TRANS", "FMA")} | more
        text = f"Index,KernelName,gpu-id,{','.join(counted)}\n0,k,0,{','.join(map(str, counted.values()))}\n"
        return profiles(saved(tmp_path / "a.csv", text))[0].counters.get("flops", [None])[0]

    assert [flops(), flops(MfmaUtil=40), flops(MfmaUtil=0)] == [None, None, 64 * 50]


def test_a_workloads_other_files_are_not_taken_for_logs(tmp_path):
    saved(tmp_path / "pmc_kernel_top.csv", "Kernel_Name,Count,Sum(ns),Median(ns),Pct\nk,3,100,33,60\nj,2,50,25,40\n")
    saved(tmp_path / "log.txt", "Profiler choice: rocprofv3\nblock=1 time=3.4 ms\nblock=2 time=3.1 ms\n")
    shutil.copy(PMC, tmp_path)
    saved(tmp_path / "perfmon/pmc_perf_0.txt", "pmc: SQ_WAVES TCC_HIT[0]\n\ngpu:\nrange:\nkernel:\n")
    formats = [record.format for _, record in read_records([tmp_path], ReadOptions())]
    assert sorted(formats) == ["rocprof-compute-pmc", *["rocprof-leftover"] * 3]


def test_numbers_that_a_spreadsheet_grouped_are_refused(tmp_path):
    text = PMC.read_text().replace("1411551767000010", '"1,411,551,767,000,010"')
    with pytest.raises(InputError, match="separators between thousands"):
        profiles(saved(tmp_path / "pmc_perf.csv", text))


def test_a_workloads_peaks_are_of_the_gpu_that_its_folder_describes(tmp_path):
    for file in (SYSINFO, FOLDER / "rocprof-roofline/roofline.csv"):
        saved(tmp_path / "workload" / file.name, file.read_text())
    log = saved(tmp_path / "matmul.csv", "M,N,K,block_m,time_us\n8192,8192,8192,1,9000\n8192,8192,8192,2,8000\n")
    options = {"ceilings": tmp_path / "workload", "baseline": "block_m=1", "dtype": "fp16"}
    (workload,) = retrotune.analyze(log, device="MI210", **options).to_dict()["workloads"]
    assert workload["roofline"]["after"]["attainable_gflops"] == 150_000.5
    with pytest.raises(InputError, match="measured on gfx90a, so they do not apply to MI300X"):
        retrotune.analyze(log, device="MI300X", **options)
    with pytest.raises(InputError, match="measured on gfx90a"):
        retrotune.analyze([log, options.pop("ceilings")], device="MI300X", **options)


def test_a_stored_file_can_still_be_joined():
    records = read_records([COUNTERS, AGENTS], ReadOptions())
    records[0] = (records[0][0], decode_profile(encode_profile(records[0][1])))
    assert join_parts(records)[0][1].counters["matrix_util"] == pytest.approx([0.9])


def test_every_formula_names_its_source():
    assert {formula.source for formula in facts().formulas} <= facts().sources.keys()


@pytest.fixture
def sweep(tmp_path):
    """block_m halves the time and the reads; block_n does neither. The dispatches are numbered from 1."""
    mixes = [(m, n, 2000 * 64 // m) for m in (64, 128) for n in (64, 128)]
    log = ["M,N,K,block_m,block_n,time_us", *(f"4096,4096,4096,{m},{n},{time - n / 64}" for m, n, time in mixes)]
    lines = ["Dispatch_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp"]
    for launch, (_, _, time) in enumerate(mixes, 1):
        counted = {"FETCH_SIZE": 4500 * time, "WRITE_SIZE": 0, "MfmaUtil": 20, "VALUBusy": 10}
        lines += [f"{launch},matmul,{name},{value},7,{7 + 1000 * time}" for name, value in counted.items()]
    table = ["ID,block_m,block_n", *(f"{at},{m},{n}" for at, (m, n, _) in enumerate(mixes))]
    files = {"matmul.csv": log, "counters.csv": lines, "counters.config.csv": table}
    return [saved(tmp_path / name, "\n".join(text)) for name, text in files.items()]


def analysed(log, counters, configs):
    options = {"baseline": "block_m=64,block_n=64", "device": "MI300X", "dtype": "fp16"}
    return retrotune.analyze(log, counters=counters, configs=configs, **options).to_dict()["workloads"][0]


def test_a_table_numbered_from_0_gives_each_parameters_effect(sweep):
    effects = {
        effect["params"][0]: effect["log_change"]
        for effect in analysed(*sweep)["counter_effects"]
        if effect["counter"] == "dram_bytes"
    }
    assert effects == pytest.approx({"block_m": -np.log(2), "block_n": 0})


def test_a_table_that_would_be_off_by_one_is_refused(sweep):
    sweep[1].write_text(sweep[1].read_text() + "\n5,matmul,WRITE_SIZE,0,7,9")
    with pytest.raises(InputError, match="has no launch 0, and has 5 launches"):
        analysed(*sweep)


def test_public_files_match_their_manifest():
    with corpus("amd/MANIFEST.tsv").open() as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert len(rows) > 20
    for row in rows:
        ((_, record),) = read_records([corpus(f"amd/{row['file']}")], ReadOptions())
        assert isinstance(record, Profile) == bool(row["rows"]), row["file"]
        if row["rows"]:
            total = pytest.approx(float(row["total_us"]), rel=1e-5) if row["total_us"] else None
            assert (record.launches, record.total_us) == (int(row["rows"]), total), row["file"]


WORKED = {
    "dram_read_bytes": (3_119_091_328, 1_736_136_448),
    "dram_write_bytes": (274_925_056, 134_217_728),
    "dram_gb_per_s": (997.5, 1320.2),
    "l2_bytes": (26_306_605_056, 9_529_458_688),
    "flops": (1_099_511_627_776, 1_112_400_789_504),
    "gflops": (323_100, 785_200),
    "matrix_util": (0.271, 0.832),
    "vector_util": (0.113, 0.250),
    "occupancy": (7.48 / 32, 3.85 / 32),
    "bank_conflicts": (0.2, 0),
    "scratch_bytes": (0, 0),
    "cores": (304, 304),
}


def test_values_worked_out_from_amds_formulas():
    (profile,) = profiles(corpus("amd/rocprof-compute/hipkittens_matmul_mi325x"))
    assert (profile.device, profile.launches, profile.labels["precision"][17]) == ("AMD Instinct MI325X", 70, "bf16")
    assert profile.time_us[[42, 17]] == pytest.approx([3402.591, 1416.695])
    for name, values in WORKED.items():
        assert profile.counters[name][[42, 17]] == pytest.approx(values, rel=0.005), name


@pytest.mark.parametrize(
    ("folder", "note", "reads", "is_timed"),
    [
        ("vcopy_mi200", None, 8_389_568, True),
        ("vcopy_mi300x", "amd.rounded_times", 8_402_816, False),
        ("vcopy_mi350", "amd.no_reads", None, True),
        ("mixbench_mi200", "amd.early_starts", "any", False),
    ],
)
def test_what_is_wrong_with_a_public_folder_is_named_and_not_used(folder, note, reads, is_timed):
    (profile,) = profiles(corpus(f"amd/rocprof-compute/{folder}"))
    assert note in codes(profile) if note else not profile.notes
    assert (profile.total_us is not None, "dram_util" in profile.counters) == (is_timed, note is None)
    assert reads in ("any", profile.counters.get("dram_read_bytes", [None] * 3)[2])


@pytest.mark.parametrize("run", ["flydsl_flash_attn", "hipkittens_lds"])
def test_a_public_card_is_known_even_as_radeon_graphics(run):
    (profile,) = profiles(*corpus("amd/rocprofv3").glob(f"{run}_*"))
    assert profile.device == "AMD Instinct MI350X"

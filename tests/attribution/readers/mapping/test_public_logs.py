"""Other people's home-made logs, against the figures in their manifest."""

import csv

import pytest

from attribution.readers.files import read_records
from attribution.readers.merging.merge import merge_trials
from attribution.readers.options import ReadOptions
from attribution.readers.summary import summarise
from tests.data import PUBLISHED, corpus

ASSUMED_UNITS = {"ms assumed": "ms", "microseconds assumed": "us"}
TRITON = "BLOCK_SIZE_M, BLOCK_SIZE_N, BLOCK_SIZE_K, GROUP_SIZE_M, num_stages, num_warps"
# Model-labelled, from each file's own columns. The manifest does not list them.
PARAMS = {
    **{
        f"homemade-json/triton_matmul_a100_{size}_{part}": TRITON
        for size in (512, 1024, 2048, 4096)
        for part in ("results.json.gz", "fails.json")
    },
    "homemade-csv/aiter_a8w8_tuned_gemm.csv": "libtype, kernelId, splitK",  # kernelName follows from the first two
    "homemade-csv/blackwell_k_sweep.csv": "schedule, ab_stages",  # variant only names the pair
    "homemade-csv/cpu_gemm_blocking_gflops.csv": "MC, NC, KC",
    "homemade-csv/cuda_sycl_by_configuration.csv": "BM, BN, BK, TM, TN",  # config_id repeats them
    "homemade-csv/dsmem_gemm_repeats.csv": "mode, tile_n, stages",
    "homemade-csv/npu_matmul_all_incorrect.csv": "cores, baseM, baseN",
    "homemade-csv/sm75_ragged_gflops.csv": "warps, stage_k, ilp",
    "homemade-csv/uci_sgemm_product.csv.gz": (
        "MWG, NWG, KWG, MDIMC, NDIMC, MDIMA, NDIMB, KWI, VWM, VWN, STRM, STRN, SA, SB"
    ),
    "homemade-json/attention_dkv_swa_sweep.json": "BKV, BQ, warps, stages",  # as in its sweep_space
    "homemade-jsonl/aiter_gdr_decode_tuned.jsonl": "NUM_BLOCKS_PER_V_DIM, NUM_WARPS, WARP_THREADS_K",  # under config
    "homemade-markdown/nvbench_convolution_rtx3060l.md": "Block dim, Block axis dim",  # of its 1-D and 2-D tables
    "homemade-text/attention_config_time_pairs.txt": (
        "fuse_type, Br, Bc, BlockKSmem, BlockKSmem2, num_stages_qk, num_stages_v, Nthreads, unrollLastIter, "
        "warps_mma1_n, warp_mma_n"
    ),
    "homemade-text/cutlass_tiles_preamble.txt": "tb_m, tb_n, tb_k, warp_m, warp_n, warp_k, stages",
}
ANSWERS = {"homemade-csv/cuda_sycl_by_configuration.csv": {"backend": "shape", "algorithms": "label"}}


def manifest():
    with corpus("tuners/MANIFEST.tsv").open() as listed:
        return {row["file"]: row for row in csv.DictReader(listed, delimiter="\t") if "homemade" in row["format"]}


def trials_in(path, **options):
    return merge_trials([record for _, record in read_records([path], ReadOptions(**options))])


def test_every_home_made_log_of_the_manifest_is_listed_here():
    assert manifest().keys() == PARAMS.keys()


@pytest.mark.parametrize("file", PARAMS)
def test_a_public_log_gives_its_trials_failures_best_time_and_parameters(file):
    entry, path = manifest()[file], corpus(f"tuners/{file}")
    unit = next((unit for words, unit in ASSUMED_UNITS.items() if words in entry["remark"]), None)

    summary = summarise(trials_in(path, unit=unit, roles=ANSWERS.get(file, {})))

    assert [summary[name] for name in ("trials", "failed", "workloads")] == [
        int(entry[name]) for name in ("trials", "failed", "workloads")
    ]
    assert summary["best_us"] == (pytest.approx(float(entry["best_us"]), rel=1e-6) if entry["best_us"] else None)
    assert summary["params"] == PARAMS[file].split(", ")


def test_results_and_failures_of_four_sizes_are_one_run():
    paths = sorted(corpus("tuners/homemade-json").glob("triton_matmul_*"))

    trials = merge_trials([record for _, record in read_records(paths, ReadOptions())])

    assert trials.shape["size"].levels == (512, 1024, 2048, 4096)
    assert (len(trials), int((~trials.ran).sum())) == (4 * 8640, 16_360)


def test_the_chinese_knowledge_base_is_the_same_workload_as_its_table():
    text, table = (trials_in(PUBLISHED / name) for name in ("ascend-conv2d-knowledge-base.txt", "ascend-conv2d.csv"))

    assert text.time_us.max() / text.time_us.min() == pytest.approx(980 / 320)
    assert text.config(4) == {"block_m": 64, "block_k": 32, "split_k": True}
    assert merge_trials([table, text]).workload_count() == 1

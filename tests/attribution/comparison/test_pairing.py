"""Two logs of one kernel seldom spell everything alike."""

import pandas as pd
import pytest

import retrotune
from attribution.records.errors import InputError
from tests.two_runs import BASELINE, failing, saved, slowed, sweep

OLD, NEW = sweep(), slowed(sweep(1), 1.3, "num_warps == 8")
LOSS = pytest.approx(1.3 / 1.1 - 1, abs=0.015)


def codes(result):
    return [finding["code"] for finding in result.to_dict()["findings"]]


def test_a_renamed_tile_is_the_same_parameter():
    new = NEW.rename(columns={"block_m": "BLOCK_SIZE_M", "num_warps": "warps"})
    result = retrotune.compare(OLD, new, baseline=BASELINE)
    [found] = result.workloads
    assert (found.keeping_loss, [move.name for move in found.moved]) == (LOSS, ["warps=8"])
    assert (found.old_split.speedup, codes(result)) == (pytest.approx(2 * 1.7 * 1.5 * 1.2, 0.02), ["renamed_param"] * 2)


def test_a_tile_with_other_values_is_another_parameter():
    new = NEW.assign(block_m=NEW.block_m // 16).rename(columns={"block_m": "tile_m"})
    assert codes(retrotune.compare(OLD, new)) == ["different_space"]


def test_a_dtype_may_be_spelt_otherwise():
    old = pd.concat([OLD.assign(dtype="fp16"), OLD.assign(dtype="bf16")])
    result = retrotune.compare(old, pd.concat([sweep(1).assign(dtype="bfloat16"), NEW.assign(dtype="float16")]))
    assert [(one.dtype, one.keeping_loss) for one in result.workloads] == [("float16", LOSS), ("bfloat16", 0)]
    assert codes(retrotune.compare(OLD.assign(dtype="fp16"), NEW.assign(dtype="torch.half"))) == []
    assert codes(retrotune.compare(OLD.assign(dtype="e4m3"), NEW.assign(dtype="e5m2"))) == ["different_dtype"]


def test_sizes_under_other_names_have_to_be_the_same_numbers():
    assert retrotune.compare(OLD, NEW.rename(columns={"M": "rows"})).workloads[0].keeping_loss == LOSS
    with pytest.raises(InputError, match="no shape in common"):
        retrotune.compare(OLD, sweep(1, [4096]).rename(columns={"M": "rows"}))


def test_a_broken_shape_leaves_the_others_well_known():
    new = failing(sweep(1, (256, 512)), "M == 256")
    assert "No value became faster or slower beyond noise" in retrotune.compare(sweep(0, (256, 512)), new).headline


@pytest.mark.parametrize(
    ("column", "tool", "versions"),
    [
        ("triton_version", "Triton", ["3.1", "3.10"]),
        ("commit", "commit", ["0123456", "12e4567"]),
        ("driver", "driver", ["550.90", "570.10"]),
        ("torch", "PyTorch", ["2.9.0", "2.10.0"]),
    ],
)
@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_version_stays_as_it_was_written(tmp_path, column, tool, versions, suffix):
    logs = {
        f"{name}.{suffix}": log.assign(**{column: one})
        for name, log, one in zip("ab", (OLD, NEW), versions, strict=True)
    }
    paths = saved(tmp_path, logs)
    for path, log in zip(paths, logs.values(), strict=True) if suffix == "jsonl" else ():
        log.to_json(path, orient="records", lines=True)
    result = retrotune.compare(*paths).to_dict()
    assert [result[side]["toolchain"] for side in ("old", "new")] == [{tool: one} for one in versions]


def test_versions_that_are_equal_as_numbers_stay_apart_in_one_log(tmp_path):
    log = pd.concat([OLD.assign(triton_version="3.1"), NEW.assign(triton_version="3.10")])
    workloads = retrotune.analyze(saved(tmp_path, {"both.csv": log})).to_dict()["workloads"]
    assert {one["shape"]["triton_version"]: one["best"]["params"]["num_warps"] for one in workloads} == {
        "3.1": 8,
        "3.10": 4,
    }

import tomllib

import numpy as np
import pytest

from hwmodel.devices import find_device
from hwmodel.tile_costs import MODEL, Chip, combine, counts, unit_costs
from hwmodel.tiles import Tiling
from hwmodel.work import Gemm
from tests.data import ROOT

H100 = Chip.of(find_device("H100 SXM"))


def test_one_tile_too_many_costs_a_whole_round():
    tile = Tiling(128, 128, 64, warps=8, stages=4)  # 128 KiB, so one block a core
    full, over = (counts(tile, Gemm(rows, 12 * 128, 640), H100, 2) for rows in (11 * 128, 11 * 128 + 1))
    assert full == [1, 1408 * 1536, 10, 10, 1408 * 1536 + 640 * (1408 + 1536), 1]
    assert (over[2], over[3], over[5]) == (20, 20, 2)


@pytest.mark.parametrize(
    ("tile", "element_bytes", "blocks"),
    [
        (Tiling(64, 64, 64, warps=4, stages=4), 2, 3),  # 64 of 227 KiB
        (Tiling(64, 64, 64, warps=4, stages=4), 4, 1),
        (Tiling(128, 128, 16, warps=4, stages=1), 2, 3),  # 168 registers for each of 128 threads
        (Tiling(16, 16, 16, warps=32, stages=1), 2, 2),  # 64 warps
    ],
)
def test_blocks_share_a_core_as_far_as_the_scarcest_resource_goes(tile, element_bytes, blocks):
    assert H100.resident(tile, element_bytes) == blocks


def test_a_core_with_no_shared_buffer_runs_one_block():
    assert Chip.of(find_device("910B1")).resident(Tiling(16, 16, 16, warps=4), 2) == 1


def test_spilling_outweighs_all_else_only_past_the_registers():
    *others, (_, spilling) = unit_costs(Tiling(256, 256, 32, warps=np.array([4, 32]), stages=3))
    assert spilling[0] > 10 * sum(np.max(cost) for component, cost in others if component == 3)
    assert unit_costs(Tiling(64, 64, 32, warps=4, stages=3))[-1][1] < 0.001


def test_launch_and_output_add_up_and_the_rest_overlap():
    log_time, shares = combine(np.log(np.array([[3], [2], [10], [10], [1e-9], [1e-9]], dtype=np.float32)))
    assert np.exp(log_time[0]) == pytest.approx(5 + 10 * 2 ** (1 / MODEL.overlap), rel=1e-5)
    assert (shares.sum(), shares[0, 0]) == pytest.approx((1, 3 / np.exp(log_time[0])), rel=1e-5)


@pytest.mark.parametrize("path", [ROOT / "hwmodel/data/tile_costs.toml", *ROOT.glob("attribution/*/fitted.toml")])
def test_every_constant_has_a_meaning_and_a_source(path):
    for group in tomllib.loads(path.read_text()).values():
        assert group.pop("source")
        assert all(entry.keys() == {"value", "meaning"} for entry in group.values())

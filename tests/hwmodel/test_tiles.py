import numpy as np
import pytest

from hwmodel.counter_names import is_counter, to_vocabulary
from hwmodel.tiles import Tiling, roles_of
from hwmodel.work import Gemm


@pytest.mark.parametrize("name", ["BLOCK_M", "block_m", "BLOCK_SIZE_M", "cta_m", "MWG", "baseM", "BM", "config.tile_m"])
def test_the_usual_names_of_a_tiles_rows(name):
    assert roles_of([name, "M", "GROUP_SIZE_M"]) == {"tile_m": name, "group": "GROUP_SIZE_M"}


def test_the_users_mapping_wins():
    assert roles_of(["block_m", "rows"], {"rows": "tile_m"}) == {"tile_m": "rows"}


def test_tiles_padding_and_buffers_on_arrays():
    tiling, gemm = Tiling(np.array([32, 128]), 64, 32, stages=2), Gemm(100, 128, 64)
    assert tiling.tiles(gemm).tolist() == [8, 2]
    assert tiling.useful_share(gemm).tolist() == [100 / 128, 100 / 128]
    assert tiling.buffer_bytes().tolist() == [12_288, 24_576]
    assert tiling.loaded_bytes(gemm, 2, 1).tolist() == [64 * (400 + 512), 64 * (400 + 128)]


def test_columns_become_counters_in_the_vocabularys_units():
    columns = {"Matrix util (%)": [1, 0.5], "occupancy": [50, 25], "tflops": [1.5, 2], "block_m": [32, 64]}
    columns |= {"dram__sectors_read.sum": [1, 2], "dram__sectors_write.sum": [3, 4]}
    counters = to_vocabulary({name: np.array(values, dtype=float) for name, values in columns.items()})
    wanted = {"matrix_util": [0.01, 0.005], "occupancy": [0.5, 0.25], "gflops": [1500, 2000], "dram_bytes": [128, 192]}
    assert {name: counters[name].tolist() for name in wanted} == wanted
    assert is_counter("smsp__anything.sum")
    assert not is_counter("block_m")

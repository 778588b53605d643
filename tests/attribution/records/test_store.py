import numpy as np
from numpy.testing import assert_equal

from attribution.records.column import Column, group_ids
from attribution.records.store import is_saved, load_trials, save_trials
from tests.reader_fixtures import fixture


def test_saved_trials_come_back_the_same(tmp_path):
    trials = fixture("homemade-csv/sweep.csv").read()
    trials.params["mixed"] = Column.of([1, True, "1", None, (1, (2, 3)), 0.5, "中"])
    assert not is_saved(tmp_path)

    save_trials(trials, tmp_path)
    loaded = load_trials(tmp_path)

    assert is_saved(tmp_path)
    assert loaded.provenance == trials.provenance
    assert [repr(loaded.config(row)) for row in range(7)] == [repr(trials.config(row)) for row in range(7)]
    assert_equal(
        [loaded.time_us, loaded.repeats_us, loaded.counters], [trials.time_us, trials.repeats_us, trials.counters]
    )


def test_group_ids_hold_when_the_space_is_too_large_to_number():
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 50, (200, 30))[rng.integers(0, 200, 500)]

    ids = group_ids([Column.of(column.tolist()) for column in rows.T], 500)

    assert_equal(ids[:, None] == ids, (rows[:, None] == rows).all(axis=2))

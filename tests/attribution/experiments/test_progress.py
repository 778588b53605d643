"""The course of a search, and whether to stop."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import retrotune

NAMES = ["tile", "unroll", "num_stages"]
GRID = list(product(range(1, 7), repeat=3))


def analysed(rows, more=(), **options):
    return retrotune.analyze(pd.DataFrame(rows, columns=[*NAMES, "time_us", *more]), params=NAMES, **options)


def search_of(*args, **options):
    return analysed(*args, **options).to_dict()["workloads"][0]["search"]


def bowl(configs, slope=10):
    return [(*config, 100 + slope * sum(abs(value - 3) for value in config)) for config in configs]


def drawn(count, keep=lambda config: True):
    return [GRID[at] for at in np.random.default_rng(0).permutation(len(GRID)) if keep(GRID[at])][:count]


def changed(config):
    return sum(value != 3 for value in config)


def test_counts_and_times_worked_out_by_hand():
    rows = [
        (1, 1, 1, 200, 1),
        (4, 2, 1, None, 10),
        (2, 1, 2, 104, 2),
        (1, 1, 1, 200, 3),
        (4, 2, 1, None, 10),
        (3, 3, 2, 100, 2),
        (2, 3, 1, 150, 2),
    ]
    result = analysed(rows, ["compile_time_s"])
    search = result.to_dict()["workloads"][0]["search"]

    counts = [search[name] for name in ("trials", "duplicates", "failed", "within_5_percent_at", "best_at", "advice")]
    assert counts == [7, 2, 2, 3, 6, None]
    assert [search[name] for name in ("total_s", "duplicates_s", "failed_s")] == [30, 3, 20]
    assert search["improvements"] == [[1, 200, 1], [3, 104, 13], [6, 100, 28]]
    assert "trial 3 of 7, after 13 s of 30 s" in repr(result) and "Best so far, by tuning time" in result.to_html()


def test_the_trials_numbers_outrank_the_order_of_the_rows():
    rows = [(*row, number) for number, row in enumerate(bowl([(3, 3, 3), *drawn(20, changed)]))]

    assert search_of([rows[at] for at in np.random.default_rng(1).permutation(21)], ["trial"])["best_at"] == 1


def test_a_log_sorted_by_time_has_no_order():
    assert search_of(sorted(bowl(drawn(40)), key=lambda row: row[-1])) is None


def test_a_time_too_good_to_be_true_is_no_improvement():
    rows = bowl([*drawn(30, changed), (3, 3, 3)])
    rows[4] = (*rows[4][:3], 0.01)

    assert search_of(rows)["best_at"] == 31


def test_planned_repeats_are_not_lost_and_do_not_count_as_waiting():
    search = search_of([row for row in bowl([(3, 3, 3), *drawn(20, changed)]) for _ in range(5)])

    assert (search["trials"], search["duplicates"], search["reason"]) == (105, 0, "improving")


@pytest.mark.parametrize(
    ("rows", "advice", "reason"),
    [
        (bowl(GRID), "stop", "swept"),
        (bowl(GRID[:130]), None, "in_loops"),
        (bowl([(6, 6, 6), *GRID[:130]]), None, "in_loops"),
        (bowl([(3, 3, 3), *drawn(70, lambda config: changed(config) in (1, 2))]), "stop", "surrounded"),
        (bowl([(3, 3, 3), *drawn(55, lambda config: changed(config) in (1, 2))]), "continue", "improving"),
        (bowl([*drawn(70, lambda config: changed(config) in (1, 2)), (3, 3, 3)]), "continue", "improving"),
        (bowl([(3, 3, 3), *drawn(70, lambda config: changed(config) > 1)]), "continue", "unexplored"),
        (bowl([(3, 3, 3), *drawn(70, lambda config: changed(config) > 1)], slope=1), "stop", "plateau"),
    ],
)
def test_the_advice(rows, advice, reason):
    search = search_of(rows)

    assert (search["advice"], search["reason"]) == (advice, reason)

import itertools
import json
from collections import Counter

import numpy as np
import pytest

from attribution.experiments.plan import make_plan, parse_ranges
from retrotune.cli import run
from tests.analysis import analyze
from tests.sparse_logs import BASELINE, filled_in


@pytest.mark.parametrize(("factors", "runs"), [(5, 16), (6, 32), (8, 64)])
def test_two_level_plans_are_as_small_as_the_textbook_ones_and_keep_every_pair_apart(factors, runs):
    plan = make_plan({f"p{number}": [1, 2] for number in range(factors)})
    signs = np.array([[2 * value - 3 for value in config.values()] for config in plan.configs])
    pairs = [first * second for first, second in itertools.combinations(signs.T, 2)]
    effects = np.array([np.ones(len(signs)), *signs.T, *pairs])
    assert (effects @ effects.T == runs * np.eye(len(effects))).all()


@pytest.mark.parametrize("most", [16, 32, 64])
def test_mixed_levels_meet_in_proportion_and_start_at_the_baseline(most):
    ranges = {"a": [64, 32, 128], "b": [2, 1, 4, 8], "c": ["row", "col"], "d": [True, False], "e": [3, 1, 2], "f": [7]}
    configs = make_plan(ranges, most).configs
    assert len(configs) <= most
    assert configs[0] == {name: values[0] for name, values in ranges.items()}
    for first, second in itertools.combinations(ranges, 2):
        alone = [Counter(config[name] for config in configs) for name in (first, second)]
        together = Counter((config[first], config[second]) for config in configs)
        for pair in itertools.product(ranges[first], ranges[second]):
            assert together[pair] * len(configs) == alone[0][pair[0]] * alone[1][pair[1]] > 0


def test_a_small_space_is_run_whole():
    plan = make_plan({"a": [1, 2, 3], "b": [1, 2]})
    assert (len(plan.configs), plan.strength) == (6, "every")


@pytest.mark.parametrize("line", ["a=32,64", " a = 32, 64, ", "a=[32, 64]", "a=32 64", "a=32;64", "a=32，64,32"])
def test_values_are_read_as_people_type_them(line):
    assert parse_ranges([line, ""]) == {"a": [32, 64]}


def test_values_keep_their_type():
    assert parse_ranges(["a=[1,2],[2,1]", "b=True,auto,none"]) == {"a": [(1, 2), (2, 1)], "b": [True, "auto", None]}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["block_m"], "write a name and its values"),
        (["a=1"], "two values"),
        (["a=1,2", "a=3,4"], "twice"),
        (["a=1,2", "status=1,2"], "two columns named status"),
        (["a=1,2,3,4,5,6,7,8,9"], "1 to 8"),
        (["a=1,2,3,4", "b=1,2,3,4", "--runs", "8"], "cannot separate"),
    ],
)
def test_bad_input_names_its_cause(capsys, arguments, cause):
    assert run(["plan", *arguments]) == 2
    assert cause in capsys.readouterr().err


def test_a_plan_with_its_times_is_a_log_with_a_baseline(tmp_path, capsys):
    ranges = ["tile=16,32,64,128", "unroll=1,2,4", "layout=row,tiled", "fused=false,true"]
    sheet = tmp_path / "plan.csv"
    assert run(["plan", *ranges, "--set", "M=512", "--runs", "32", "--out", str(sheet), "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["configs"]) == 32
    sheet.write_text(filled_in(sheet.read_text()))
    (workload,) = analyze(sheet)["workloads"]
    assert (workload["shape"], workload["baseline"]["params"]) == ({"M": 512}, BASELINE)
    assert workload["contributions"][0]["params"] == ["tile"]


@pytest.mark.parametrize(
    ("listed", "values"),
    [
        ("(64,64), (128, 32)", [(64, 64), (128, 32)]),
        ("(64,64) (128,32)", [(64, 64), (128, 32)]),
        ("(64,64)", [(64, 64)]),
        ("[(64,64), auto]", [(64, 64), "auto"]),
        ('f(a,b), "x, y"', ["f(a,b)", "x, y"]),
    ],
)
def test_a_comma_inside_brackets_does_not_part_a_value(listed, values):
    assert parse_ranges([f"tile = {listed}"]) == {"tile": values}

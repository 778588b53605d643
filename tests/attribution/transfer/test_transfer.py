"""Across devices, from the Python functions that the commands call."""

import json
from io import StringIO
from itertools import product

import pandas as pd
import pytest
from pytest import approx

import retrotune
from retrotune.cli import run
from tests.device_logs import TIMES, device_log


def frame(times=TIMES, **options):
    return pd.read_csv(StringIO(device_log(times, **options)))


def only_shape(source, **options):
    (shape,) = retrotune.transfer(source, **options).shapes
    return shape


def losses(carried):
    return [one.status if one.loss is None else round(one.loss, 3) for one in carried.on.values()]


def test_each_winner_on_the_others():
    result = retrotune.transfer(frame())

    assert list(map(losses, result.shapes[0].winners)) == [[0, 1, 0.1], [1.04, 0, "failed"], [0.2, 0.15, 0]]
    assert result.headline.startswith("Tune on each device.")
    assert all(part in result.headline for part in ("typically 20% slower", "104% at worst", "fails in 1 case of 6"))


def test_the_most_portable_has_the_best_worst_case_and_runs_everywhere():
    portable = only_shape(frame()).portable

    assert (portable.params, portable.worst) == ({"unroll": 2, "num_stages": 2}, ("Lab A", approx(0.2)))


def test_what_can_be_fixed():
    advice = [(one.name, one.advice, one.value, one.loss) for one in only_shape(frame()).parameters]

    assert advice == [("unroll", "tune", 2, approx(0.22)), ("num_stages", "fix", 3, approx(0.02))]


def test_two_parameters_that_are_each_free_are_not_both_fixed():
    times = {"Lab A": (100, 150, 150, 100, 0, 0), "Lab B": (150, 100, 100, 150, 0, 0)}

    assert sorted(one.advice for one in only_shape(frame(times)).parameters) == ["fix", "tune"]


def test_logs_that_share_nothing_claim_nothing():
    times = {"Lab A": (100, 0, 0, 120, 0, 0), "Lab B": (0, 50, 0, 0, 40, 0)}
    result = retrotune.transfer(frame(times), params=["unroll", "num_stages"])

    assert "cannot tell" in result.headline and result.shapes[0].portable is None
    assert "tune" not in [one.advice for one in result.shapes[0].parameters]
    assert losses(only_shape(frame(times), complete=True).winners[0]) == [0, "failed"]


def test_a_parameter_of_one_device_alone_counts_as_tuned_there():
    amd = frame({"Lab B": TIMES["Lab B"]})
    amd = pd.concat([amd.assign(waves_per_eu=1), amd.assign(waves_per_eu=2, time_us=[30, 60, 60, 60, 60, 60])])
    result = retrotune.transfer([frame({"Lab A": TIMES["Lab A"]}), amd])

    assert losses(result.shapes[0].winners[0]) == [0, 0.5]
    assert "waves_per_eu" in repr(result)


def test_a_wrong_result_is_never_carried():
    table = frame().assign(correct=lambda rows: ~((rows.device == "Lab A") & (rows.unroll == 2)))

    assert only_shape(table).portable.params["unroll"] == 1


def test_a_left_out_device_has_no_say_in_its_list():
    """Only Lab C likes unroll=4, by 2x, so no short list made without it can know."""
    times = {"Lab A": (10, 11, 20, 21, 30, 31), "Lab B": (11, 10, 21, 20, 31, 30), "Lab C": (20, 20, 20, 20, 10, 10)}
    result = retrotune.shrink(frame(times), 2, new_device="Lab D")

    assert (result.expected_loss, result.worst_loss) == (approx((0.1 + 0.1 + 1) / 3), approx(1))
    assert sorted(config["unroll"] for config in result.configs) == [1, 4]
    assert result.values["unroll"] == [1, 4] and "held-out devices" in result.export("triton")


def test_the_list_finds_a_compromise_that_wins_nowhere():
    rows = [
        (device, tile, stages, 100 + 4 * (tile - liked) ** 2 + 30 * stages)
        for (device, liked), tile, stages in product({"Lab A": 2, "Lab B": 8}.items(), range(1, 10), (1, 2))
    ]
    table = pd.DataFrame(rows, columns=["device", "tile", "num_stages", "time_us"])

    assert {"tile": 5, "num_stages": 1} in retrotune.shrink(table, 3, new_device="Lab D").configs


def test_one_device_gives_a_list_and_no_promise():
    result = retrotune.shrink(frame({"Lab C": TIMES["Lab C"]}), 100, new_device="Lab D")

    assert (len(result.configs), result.expected_loss) == (4, None)
    assert "no second device" in " ".join(repr(result).split()) and "On a new device" in result.to_html()


def test_the_commands(tmp_path, capsys):
    (log := tmp_path / "scan.csv").write_text(device_log(sizes=(256, 512)))

    assert run(["transfer", str(log), "--for", "N=512", "--json"]) == 0
    assert [shape["shape"] for shape in json.loads(capsys.readouterr().out)["shapes"]] == [{"N": 512}]
    assert run(["transfer", str(log), "--html", str(tmp_path / "page.html")]) == 0
    assert "Most portable" in capsys.readouterr().out and "104%" in (tmp_path / "page.html").read_text()
    assert run(["shrink", str(log), "--new-device", "H100", "--budget", "3", "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert len(answer["configs"]) == 3 and {"values", "constraints", "expected_loss", "worst_loss"} < answer.keys()


@pytest.mark.parametrize(
    ("times", "arguments", "says"),
    [
        (TIMES, ["shrink", "--new-device", "lab a"], "tuned on Lab A already"),
        (TIMES, ["shrink", "--new-device", " "], "needs the device's name"),
        (TIMES, ["shrink", "--new-device", "H100", "--export", "python"], "cannot be exported as python"),
        ({"Lab A": TIMES["Lab A"]}, ["transfer"], "two named devices"),
    ],
)
def test_refusals(tmp_path, capsys, times, arguments, says):
    (log := tmp_path / "scan.csv").write_text(device_log(times))

    assert run([*arguments, str(log)]) == 2
    assert says in capsys.readouterr().err

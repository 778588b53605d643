import math

import numpy as np
import pytest

from attribution.measuring.runs import Run
from attribution.measuring.times import fit_times
from attribution.models.surrogate.estimates import Z90

TRUE_US = {"a": 200, "b": 100, "c": 150, "d": 120, "e": 180}
ORDER = "abcabdabeab"


def runs_of(order, factor, sitting="one", first=1):
    return [
        Run({"p": name}, "mix", number, sitting, TRUE_US[name] * factor(number))
        for number, name in enumerate(order, first)
    ]


def ratio(times, first, second):
    return math.exp(times.lead(times.place_of({"p": second}), times.place_of({"p": first}))[0])


def test_the_references_take_drift_out_of_configurations_timed_once():
    times = fit_times(runs_of(ORDER, lambda number: 1.03**number), 12)
    assert ratio(times, "e", "c") == pytest.approx(1.2, rel=0.01)  # as timed, 1.43
    assert times.drift == pytest.approx(10 * math.log(1.03), rel=0.05)


def test_a_slower_day_changes_no_ratio_and_the_times_are_the_last_day_s():
    runs = runs_of("abcab", lambda _: 1) + runs_of("abdab", lambda _: 1.5, "two", 6)
    times = fit_times(runs, 11)
    assert ratio(times, "c", "d") == pytest.approx(150 / 120, rel=1e-3)
    assert np.exp(times.log_time[times.place_of({"p": "c"})]) == pytest.approx(225, rel=1e-3)


def test_an_interrupted_run_is_left_out_and_casts_doubt_on_those_made_once():
    calm, hit = (fit_times(runs_of(ORDER, lambda number, by=by: by if number == 5 else 1), 12) for by in (1, 2))
    assert (calm.interrupted, hit.interrupted) == (0, 1)
    assert ratio(hit, "a", "b") == pytest.approx(2, rel=1e-3)
    assert hit.lead(2, 0)[1] > 0.1 > 0.02 > calm.lead(2, 0)[1]


@pytest.mark.parametrize("noise", [0.01, 0.06])
def test_intervals_hold_about_nine_times_in_ten(noise):
    rng, held = np.random.default_rng(5), []
    for _ in range(150):
        times = fit_times(runs_of(ORDER * 2, lambda number: rng.lognormal(number * noise / 10, noise)), 23)
        lead, spread = times.lead(3, 2)
        held.append(abs(lead - math.log(150 / 120)) < Z90 * spread)
    assert 0.84 <= np.mean(held) <= 0.97

import numpy as np

from attribution.timing.steady import steady_state


def test_a_fading_warm_up_is_followed_past_a_lucky_repeat():
    """It is 200%, 100% ... 6%, 3% slow, and noise hides the sixth."""
    times = 100 * (1 + 2 / 2.0 ** np.arange(12))
    times[5] = 101
    assert steady_state(times).cold >= 6


def test_cold_repeats_that_do_not_fade_take_no_warm_ones_with_them():
    assert steady_state([300, 900, 101, 99, 100, 102, 98, 100, 101, 99]).cold == 2


def test_the_few_repeats_that_a_long_warm_up_leaves_all_count():
    """The seventh is still 6% slow."""
    times = [500, 300, 200, 150, 125, 112, 106, 99, 104, 103]
    steady = steady_state(times)
    assert (steady.cold, steady.median(times).us) == (7, 102)

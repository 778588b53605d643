import pandas as pd

import retrotune


def test_past_the_limit_of_changes_there_is_a_speedup_and_a_reason():
    names = [f"tile_{number}" for number in range(501)]
    log = pd.DataFrame([[1] * 501, [2] * 501], columns=names).assign(time_us=[90, 30])

    [detail] = retrotune.analyze(log, baseline=dict.fromkeys(names, 1)).workloads

    assert (detail.speedup, detail.contributions) == (3, [])
    assert "differs from the baseline in 501 parameters. At most 500" in str(detail.no_split)

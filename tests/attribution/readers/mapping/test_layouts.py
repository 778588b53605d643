"""Tables as different people write them. Each case states what a reader of the file would say it holds."""

import numpy as np
import pytest

from attribution.readers.options import ReadOptions
from attribution.readers.registry import read
from attribution.readers.source import Source
from tests.attribution.readers.mapping.layouts.columns import BROKEN, DECOYS, FAILURES, PACKED, SHAPES, TIMES
from tests.attribution.readers.mapping.layouts.formats import DRAWN, JSON, TEXT
from tests.attribution.readers.mapping.layouts.mixed import MIXED


@pytest.mark.parametrize(
    ("text", "expected"), TIMES + DECOYS + SHAPES + PACKED + FAILURES + BROKEN + DRAWN + TEXT + JSON + MIXED
)
def test_it_is_read_with_no_options(text, expected):
    trials = read(Source("log", text.encode()), ReadOptions())

    found = {
        "best": pytest.approx(np.nanmin(trials.time_us)),
        "params": " ".join(name.replace(" ", "_") for name in trials.params),
        "shape": " ".join(trials.shape),
        "trials": len(trials) if expected["trials"] else None,
        "failed": int((~trials.ran).sum()),
        "baseline": None if trials.is_baseline is None else trials.is_baseline.tolist(),
        "workloads": trials.workload_count(),
        "repeats": None if trials.repeats_us is None else trials.repeats_us.shape[1],
        **{name: getattr(trials, name).value(0) for name in ("operator", "dtype", "device")},
    }
    assert {name: found[name] for name in expected} == expected

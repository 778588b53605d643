"""How much work a run is, judged before any of its files is opened."""

import re

from dashboard.jobs.lanes import Lane
from dashboard.runs.models import Run

PACKED = re.compile(r"\.(gz|tgz|zip|bz2|xz|zst|parquet|xlsx)$", re.IGNORECASE)
PACKING = 10  # about what gzip makes of a log or a trace
BYTES_PER_FILE = 1000  # even an empty one takes time


def lane_of(run: Run) -> Lane:
    if run.is_comparison:
        sides = [f"pair__{side}__current_report__trial_count" for side in ("old", "new")]
        return Lane.for_trials(sum(filter(None, Run.objects.values_list(*sides).get(id=run.id))))
    files = run.files.values_list("path", "upload__size")
    return Lane.for_bytes(sum(BYTES_PER_FILE + size * (PACKING if PACKED.search(path) else 1) for path, size in files))

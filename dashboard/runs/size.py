"""How much work a run is, judged before any of its files is opened."""

from attribution.readers.unpack import likely_size
from dashboard.jobs.lanes import Lane
from dashboard.runs.models import Run

BYTES_PER_FILE = 1000  # even an empty one takes time


def lane_of(run: Run) -> Lane:
    if run.is_comparison:
        sides = [f"pair__{side}__current_report__trial_count" for side in ("old", "new")]
        return Lane.for_trials(sum(filter(None, Run.objects.values_list(*sides).get(id=run.id))))
    files = run.files.values_list("path", "upload__size")
    return Lane.for_bytes(sum(BYTES_PER_FILE + likely_size(path, size) for path, size in files))

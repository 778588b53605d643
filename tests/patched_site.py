"""What must hold of fixtures/patched-0.1.0.zip, a data folder in which 0.1.0 had patched its pages wrong.

Each run is named for what was done to it. Its logs have one shape, on which block_m=64, block_n=64 wins at 50 µs.
"""

from dashboard.knowledge.models import Knowledge
from dashboard.manuals.models import Contradiction, Revision
from dashboard.runs.models import Report, Run, RunFile
from dashboard.runs.options import answers_of
from dashboard.runs.stored_details import decoded
from dashboard.teams.models import Team
from tests.derived_state import derived, rebuilt, work


def _why(title):
    return next(decoded(Run.objects.get(title=title).current_report.workloads.all())).why


def _stored():
    return {
        *Report.objects.values_list("id", "summary"),
        *Revision.objects.values_list("id", "text"),
        *RunFile.objects.all(),
    }


def check_repair():
    team, stored = Team.objects.get(), _stored()
    work(team)

    pages = {
        one.operator.slug: (one.device, one.guides.count(), one.best.get().best) for one in Knowledge.objects.all()
    }
    assert {slug: (device, guides, best and best.time) for slug, (device, guides, best) in pages.items()} == {
        "profiled": ("NVIDIA H100 SXM", 1, "30 µs"),
        "renamed": ("Bench", 1, "50 µs"),
        "target": ("", 1, "50 µs"),
        "failing": ("", 0, None),
        "moved": ("", 1, "50 µs"),
        "elsewhere": ("", 1, "70 µs"),
        "dismissed": ("", 1, "70 µs"),
    }
    assert [one.operator for one in Revision.objects.all() if one.is_stale] == ["failing"]
    assert Contradiction.objects.filter(dismissed=True).count() == 1
    assert answers_of(RunFile.objects.get(path="kernel.csv")).attach.profiled == {"block_m": 64, "block_n": 64}
    assert (_why("Profiled").counters, _why("Renamed").device, _why("Merged").cost.flops) == ([], "Bench", 7 * 512)
    assert Run.objects.get(title="Emptied").current_report is None
    assert stored <= _stored() and derived(team)[2] == rebuilt(team)[2]  # the reports of 0.1.0 keep their own words

"""Small tuning logs whose answers are plain arithmetic, and manuals made from them."""

from dashboard.manuals import review
from dashboard.manuals.drafting import draft_manual
from dashboard.manuals.editing import save_draft

BASELINE = {"block": 32, "stages": 1}
TIMES = {(32, 1): 100, (64, 1): 50, (32, 2): 80, (64, 2): 40}  # block buys 2x and stages 1.25x


def log(times=TIMES, sizes=(256, 512), device="H100 SXM", name="matmul.csv"):
    """A time of None is a failed trial."""
    rows = [
        f"matmul,{device},{size},{size},{size},{block},{stages},"
        + (f"ok,{time * size / 256}" if time else "no memory,")
        for size in sizes
        for (block, stages), time in times.items()
    ]
    return name, "\n".join(["operator,device,M,N,K,block,stages,status,time_us", *rows]) + "\n"


def write(manual, user, old, new):
    manual.refresh_from_db()
    assert old in manual.draft
    return save_draft(manual, manual.draft, manual.draft.replace(old, new, 1), user)


def submit(manual, user):
    manual.refresh_from_db()
    return review.submit(manual, manual.version, user)


def approved_manual(run, author, approver, addition=""):
    manual = draft_manual(run.current_report, author)
    write(manual, author, "## Decision\n", f"## Decision\n\n{addition}\n")
    revision = submit(manual, author)
    review.approve(revision, approver)
    revision.refresh_from_db()
    return revision

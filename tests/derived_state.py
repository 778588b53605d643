"""A team that does things in any order, through its pages. All that is derived must then equal a rebuild."""

import json
import os
from contextlib import suppress

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.db.models import F
from django.test import Client
from django.urls import reverse
from django.utils.crypto import get_random_string
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from benchmarks.servers import wait_until
from dashboard.catalog.models import Device, Operator
from dashboard.jobs import queue, runner
from dashboard.jobs.models import Job
from dashboard.knowledge.models import Knowledge, StoredPortability
from dashboard.manuals import review
from dashboard.manuals.drafting import draft_manual
from dashboard.manuals.models import Contradiction, Revision
from dashboard.manuals.staleness import ask_for_check
from dashboard.runs.models import Run, RunFile
from dashboard.runs.stored_details import decoded
from dashboard.teams.models import Membership, Role, Team, User
from tests.data import RECORDED

TIMES = [(100, 50, 80, 40), (100, 50, 80, 75), (100, 50, 80, None), (None,) * 4, (100, 30, 80, 40), (220, 110, 170, 90)]
CONFIGS = [(1, 1), (2, 1), (1, 2), (2, 2)]
OPERATORS, DEVICES = ["scan", "Scan", "prefix sum"], ["", "Lab", "H100 SXM", "Bench 2"]
PROFILE = (RECORDED / "conv2d-4-after.ncu-raw.csv").read_bytes()


def log(operator="scan", device="", sizes=(256,), times=TIMES[0], length="N"):
    rows = [
        f"{operator},{device},{size},{unroll},{stages}," + (f"ok,{time * size / 256}" if time else "no memory,")
        for size in sizes
        for (unroll, stages), time in zip(CONFIGS, times, strict=True)
    ]
    return "\n".join([f"operator,device,{length},unroll,num_stages,status,time_us", *rows, ""]).encode()


logs = st.builds(
    log,
    *map(st.sampled_from, [OPERATORS[::-1], DEVICES[:3], [(256,), (512,), (256, 512)], TIMES[::-1], "Nn"]),
)
places = st.integers(0, 5)
ACTIONS = {}


def action(**strategies):
    def register(method):
        ACTIONS[method.__name__] = st.fixed_dictionaries(strategies)
        return method

    return register


def work(team, order="created"):
    """Runs its jobs here."""
    while job := Job.objects.filter(team=team, state=Job.State.QUEUED).order_by(order).first():
        runner.attempt(job.id)


def derived(team):
    runs = {run.id: _of_run(run) for run in Run.objects.filter(team=team)}
    pages = {(one.operator_id, one.device): _of_page(one) for one in Knowledge.objects.filter(team=team)}
    marks = Contradiction.objects.filter(team=team, dismissed=False, revision__state=Revision.State.APPROVED)
    across = set(
        StoredPortability.objects.filter(operator__team=team).values_list("operator", "position", "portability")
    )
    return runs, pages, sorted((one.revision_id, one.report.run_id, str(one.text)) for one in marks), across


def rebuilt(team):
    """From files, answers, settings and revisions alone, the last run first. Nothing of it is kept."""
    with transaction.atomic():
        Knowledge.objects.filter(team=team).delete()
        StoredPortability.objects.filter(operator__team=team).delete()
        Contradiction.objects.filter(team=team, dismissed=False).delete()
        Run.operators.through.objects.filter(run__team=team).delete()
        RunFile.objects.filter(team=team).update(state=RunFile.State.WAITING, understood="{}")
        Run.objects.filter(team=team).update(current_report=None, devices="", revision=F("revision") + 1)
        for run in Run.objects.filter(team=team).order_by("-created"):
            queue.enqueue("analyse_run", team.id, run.id)
        for revision in Revision.objects.filter(team=team):
            ask_for_check(revision)
        work(team)
        state = derived(team)
        transaction.set_rollback(True)
    return state


def _of_run(run):
    report, operators = run.current_report, sorted(run.operators.values_list("slug", flat=True))
    if report is None or (report.number != run.revision and run.files.exists()):
        return operators
    details = list(decoded(report.workloads.order_by("position")))
    return operators, run.devices, run.search_text, str(report.headline), details


def _of_page(knowledge):
    counts = knowledge.run_count, knowledge.shape_count, knowledge.last_run, set(knowledge.runs.all())
    best = knowledge.best.order_by("toolchain", "position").values_list(
        "toolchain", "label", "history", "warning", "problem", "time_us"
    )
    guides = [json.loads(one.guide) for one in knowledge.guides.order_by("position")]
    return counts, knowledge.search_text, knowledge.note, list(best), guides


class BusyTeam(RuleBasedStateMachine):
    has_worker = False

    def __init__(self):
        super().__init__()
        self.team, self.user = Team.objects.create(name="Kernels"), User.objects.create_user(get_random_string(12))
        Membership.objects.create(team=self.team, user=self.user, role=Role.OWNER)
        self.client, self.steps, self.untried = Client(SERVER_NAME="127.0.0.1"), 0, []
        self.client.force_login(self.user, "django.contrib.auth.backends.ModelBackend")

    def post(self, page, *ids, **data):
        assert self.client.post(reverse(page, args=ids), data).status_code in (200, 302)

    def one(self, model, place, **where):
        rows = list(model.objects.filter(team=self.team, **where).order_by("created"))
        return rows[place % len(rows)] if rows else None

    def settle(self):
        self.steps += 1
        if self.has_worker:
            pending = Job.objects.filter(team=self.team, state__in=[Job.State.QUEUED, Job.State.RUNNING])
            wait_until(lambda: queue.sweep() or not pending.exists(), "the worker did not finish")
        else:
            work(self.team, "created" if self.steps % 2 else "-created")
        assert not Job.objects.filter(team=self.team, error__contains="job.fault").exists()

    @initialize(device=st.sampled_from(DEVICES[:2]))
    def begin_with_a_stale_manual(self, device):
        self.upload(log(device=device))
        self.settle()
        self.approve(0)
        self.upload(log(device=device, times=TIMES[1]))

    @action(content=logs, toolchain=st.sampled_from(["", "Triton 3.5", "Triton 3.6"]))
    def upload(self, content, toolchain=""):
        self.post("upload", files=SimpleUploadedFile("log.csv", content), toolchain=toolchain)

    @action(place=places, content=logs)
    def add_a_log(self, place, content):
        if run := self.one(Run, place):
            self.post("run-add-files", run.id, files=SimpleUploadedFile("more.csv", content))

    @action(place=places, operator=st.sampled_from(OPERATORS[::-1]), dtype=st.sampled_from(["", "fp16"]))
    def correct_and_rename_a_run(self, place, operator, dtype):
        if run := self.one(Run, place + 1):
            self.post("run-files", run.id, title=f"Run of {operator}", operator=operator, dtype=dtype)

    @action(place=places, role=st.sampled_from(["after", "before"]))
    def attach(self, place, role):
        if (run := self.one(Run, place)) and run.current_report and (result := run.current_report.workloads.first()):
            self.post("run-add-files", run.id, files=SimpleUploadedFile("kernel.csv", PROFILE))
            self.settle()
            self.post("run-file", run.files.get(path="kernel.csv").id, role=role, workload=result.key)

    @action(place=places, unroll=st.sampled_from([1, 2, 9]), remember=st.sampled_from(["on", ""]))
    def set_a_baseline(self, place, unroll, remember):
        if run := self.one(Run, place):
            self.post(
                "run-baseline", run.id, baseline=json.dumps({"unroll": unroll, "num_stages": 1}), remember=remember
            )

    @action(place=places, device=st.sampled_from(DEVICES[::-1]))
    def set_a_device(self, place, device):
        if run := self.one(Run, place):
            self.post("run-device", run.id, device=device)

    @action(place=places, name=st.sampled_from(DEVICES[:0:-1]), alias=st.sampled_from(DEVICES), peak=st.integers(1, 2))
    def add_or_rename_a_device(self, place, name, alias, peak):
        figures = {"family": "other", "basis": "stated", "gflops_fp16": 100 * peak, "gb_per_s_DRAM": 900}
        row = self.one(Device, place)
        self.post(*(["device-edit", row.id] if row else ["device-add"]), name=name, aliases=alias, **figures)

    @action(place=places, flops=st.sampled_from(["2 * N", ""]))
    def state_formulas(self, place, flops):
        if operator := self.one(Operator, place):
            self.post("operator-hardware", operator.id, flops=flops, bytes=flops)

    @action(place=places)
    def merge_or_part(self, place):
        source, target = self.one(Operator, place), self.one(Operator, place + 1)
        if source != target:
            self.post("operator-merge", source.id, into=target.id)
        elif source:
            self.post("operator-settings", source.id, aliases="" if source.aliases else "scan\nprefix sum")

    @action(place=places)
    def remove_a_file(self, place):
        if file := self.one(RunFile, place):
            self.post("run-file-remove", file.id)

    @action(place=places, kind=st.sampled_from([(Run, "run-delete"), (Device, "device-delete")]))
    def delete(self, place, kind):
        if row := self.one(kind[0], place + 1):
            self.post(kind[1], row.id)

    @action(place=places)
    def approve(self, place):
        """A stale manual is first brought up to date."""
        if mark := self.one(Contradiction, place, dismissed=False, revision__state=Revision.State.APPROVED):
            self.post("manual-redraft", mark.revision.manual_id, mark.report_id)
            manual = mark.revision.manual
        elif run := self.one(Run, place, current_report__isnull=False):
            manual = draft_manual(run.current_report, self.user)
        else:
            return
        manual.refresh_from_db()
        with suppress(review.Refusal):  # its evidence may have been removed
            self.post("revision-approve", review.submit(manual, manual.version, self.user).id)

    @rule(data=st.data())
    def act(self, data):
        """Each action once, then each again. With a rule for each, a short run tries only a few, many times over."""
        self.untried = self.untried or list(ACTIONS)
        self.untried.remove(name := data.draw(st.sampled_from(tuple(self.untried))))
        getattr(self, name)(**data.draw(ACTIONS[name]))

    @invariant()
    def equals_a_rebuild(self):
        self.settle()
        assert derived(self.team) == rebuilt(self.team)


def run_machine(examples, number, has_worker=False):
    """RETROTUNE_EXAMPLES asks for more examples, each twice as long."""
    asked = int(os.environ.get("RETROTUNE_EXAMPLES", "0"))
    BusyTeam.has_worker = has_worker
    chosen = settings(
        max_examples=asked or examples,
        stateful_step_count=1 + len(ACTIONS) * (2 if asked else 1),
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(number)(BusyTeam), settings=chosen)

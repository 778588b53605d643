"""The examples: ordinary runs, made from the files in data/ with the answers that a user would give."""

from dataclasses import dataclass, field
from pathlib import Path

from django.core.files.base import ContentFile
from django.db import transaction
from django.dispatch import receiver
from django.utils.functional import Promise
from django.utils.translation import gettext_lazy

from attribution.journey.options import JourneyOptions, StepOptions, Target
from attribution.readers.options import ReadOptions
from attribution.records.toolchain import parse_toolchain
from attribution.retrospective.options import RunOptions
from attribution.text.language import ENGLISH, LANGUAGES
from attribution.text.strings import stem_of
from dashboard.examples import DATA
from dashboard.manuals.drafting import draft_manual
from dashboard.runs.intake import create_run
from dashboard.runs.models import Report, Run
from dashboard.runs.options import Attach, FileAnswers, to_json
from dashboard.runs.signals import report_published
from dashboard.site.languages import in_language
from dashboard.teams.models import Team, User

H100 = "NVIDIA H100 80GB HBM3"
RECORDED_WITH = "PyTorch 2.11, Triton 3.6"


@dataclass(frozen=True)
class Example:
    title: Promise
    files: list[str]
    options: RunOptions = field(default_factory=RunOptions)
    profiles: dict[str, Attach] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return stem_of(self.files[0])


def _sweep(title: Promise, operator: str, baseline: dict[str, object], shapes: dict[int, dict[str, int]]) -> Example:
    """A recorded sweep, with the counters that were taken on some of its shapes."""
    files, profiles = [f"recorded/{operator}.csv"], {}
    for number, shape in shapes.items():
        stem = f"recorded/{operator}-{number}"
        profiles[f"{stem}-before.ncu-raw.csv"] = Attach("before", shape)
        profiles[f"{stem}-after.ncu-raw.csv"] = Attach("after", shape)
        profiles[f"{stem}-mixes.ncu-raw.csv"] = Attach("table", shape)
        files.append(f"{stem}-mixes.config.csv")
    read = ReadOptions(operator=operator, dtype="fp16", device=H100)
    return Example(title, files, RunOptions(baseline, read, toolchain=parse_toolchain(RECORDED_WITH)), profiles)


CONV2D = _sweep(
    gettext_lazy("Conv2D on H100, with counters"),
    "conv2d",
    {"block_m": 32, "block_n": 16, "block_k": 32, "split_k": False, "num_warps": 4, "num_stages": 1},
    {
        0: {"N": 1, "C": 3, "H": 512, "W": 512, "out_channels": 64, "kernel": 3},
        4: {"N": 1, "C": 512, "H": 7, "W": 7, "out_channels": 512, "kernel": 3},
    },
)
MATMUL = _sweep(
    gettext_lazy("Matmul on H100, 16 shapes"),
    "matmul",
    {"block_m": 32, "block_n": 32, "block_k": 32, "split_k": 1, "num_warps": 4, "num_stages": 2, "group_m": 1},
    {0: {"M": 16, "N": 4096, "K": 4096}, 4: {"M": 4096, "N": 4096, "K": 4096}},
)
RESNET_STEPS = {
    "resnet50-1-fp32": "FP32",
    "resnet50-2-fp16": "FP16",
    "resnet50-3-channels-last": "Channels last",
    "resnet50-4-fused": "Fused",
}
EXAMPLES = [
    CONV2D,
    Example(
        gettext_lazy("Conv2D on Ascend, a published case"),
        ["published/ascend-conv2d.csv"],
        RunOptions(read=ReadOptions(device="Ascend (published example)")),
    ),
    Example(
        gettext_lazy("ResNet-50 in four steps"),
        [*(f"recorded/{step}.pt.trace.json.gz" for step in RESNET_STEPS), "recorded/resnet50-latency.csv"],
        RunOptions(
            journey=JourneyOptions(steps={step: StepOptions(title) for step, title in RESNET_STEPS.items()}),
            toolchain={"PyTorch": "2.11"},
        ),
    ),
    Example(
        gettext_lazy("An edge model with targets of 80 ms and 15 W"),
        ["published/edge-model-journey.csv"],
        RunOptions(journey=JourneyOptions(targets=[Target("latency_ms", "<=", 80), Target("power_w", "<=", 15)])),
    ),
    Example(gettext_lazy("A diffusion model, before and after"), ["published/diffusion-before-after.csv"]),
    Example(gettext_lazy("Two parameters that help each other"), ["published/synergy.csv"]),
    MATMUL,
]


def load_examples(team: Team, user: User) -> list[Run]:
    """Adds those that the team does not have."""
    present = set(Run.objects.filter(team=team).exclude(example="").values_list("example", flat=True))
    return [_load(team, user, example) for example in EXAMPLES if example.name not in present]


@transaction.atomic
def _load(team: Team, user: User, example: Example) -> Run:
    names = [*example.files, *example.profiles]
    files = [(Path(name).name, ContentFile((DATA / name).read_bytes())) for name in names]
    run = create_run(team, user, files, str(example.title), example.options)
    Run.objects.filter(id=run.id).update(example=example.name)
    for name, attach in example.profiles.items():
        run.files.filter(path=Path(name).name).update(answers=to_json(FileAnswers(attach=attach)))
    return run


@receiver(report_published)
def _draft_the_example_manual(report: Report, **kwargs: object) -> None:
    if report.run.example == CONV2D.name and report.number == 1:
        draft_manual(report, report.run.author, _loaded_in(report.run))


def _loaded_in(run: Run) -> str:
    """A job has no reader, so the title tells the language of whoever loaded the examples."""
    for language in LANGUAGES:
        with in_language(language):
            if run.title == str(CONV2D.title):
                return language
    return ENGLISH

"""The forms that say what a journey's steps and targets are."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy, pgettext_lazy
from msgspec.structs import replace

from attribution.journey.options import JourneyOptions, Relation, StepOptions, Target
from attribution.journey.report import Step
from attribution.journey.targets import parse_targets, target_text
from attribution.records.errors import InputError
from attribution.records.metrics import LATENCY
from attribution.text.figures import number
from dashboard.site.forms import EditsForm

USUAL: dict[str, Relation] = {LATENCY: "<=", "power_w": "<=", "memory_mb": "<=", "cosine": ">="}
MOST_ITERATIONS = 10**12


def _amount(label: Any, most: float = 1e12) -> forms.FloatField:
    return forms.FloatField(label=label, required=False, min_value=1e-6, max_value=most)


class JourneyForm(EditsForm):
    latency_ms = _amount(gettext_lazy("Latency at most (ms)"))
    power_w = _amount(gettext_lazy("Power at most (W)"))
    memory_mb = _amount(gettext_lazy("Peak memory at most (MB)"))
    cosine = _amount(gettext_lazy("Cosine similarity at least"), most=1)
    others = forms.CharField(
        label=gettext_lazy("Other targets"),
        required=False,
        max_length=1000,
        help_text=gettext_lazy("Such as top1 >= 76; launches <= 200"),
    )
    fail_over = forms.FloatField(
        label=gettext_lazy("Allowed slowdown (%)"),
        required=False,
        min_value=0,
        max_value=1e4,
        help_text=gettext_lazy("Of the last step against the first"),
    )
    iterations = forms.IntegerField(
        label=gettext_lazy("Iterations in every profile"),
        required=False,
        min_value=1,
        max_value=MOST_ITERATIONS,
        help_text=gettext_lazy("Needed if the profiles do not mark their iterations"),
    )
    device = forms.CharField(
        label=gettext_lazy("Device"),
        required=False,
        max_length=200,
        help_text=gettext_lazy("The roofline uses its peaks"),
        widget=forms.TextInput({"list": "devices"}),
    )

    def __init__(self, data: Any, options: JourneyOptions) -> None:
        usual, others = _usual_and_others(options.targets)
        initial = {
            "others": "; ".join(target_text(target) for target in others),
            "fail_over": options.fail_over and _plain(options.fail_over * 100),
            "iterations": options.iterations[0] if len(options.iterations) == 1 else None,
            "device": options.device,
        }
        super().__init__(data, initial=initial | {metric: _plain(target.limit) for metric, target in usual.items()})

    def clean_others(self) -> list[Target]:
        try:
            return parse_targets(self.cleaned_data["others"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from None

    def applied_to(self, options: JourneyOptions) -> JourneyOptions:
        edits, (usual, others) = self.edits, _usual_and_others(options.targets)
        usual |= {metric: Target(metric, USUAL[metric], edits[metric]) for metric in USUAL if metric in edits}
        kept = [usual[metric] for metric in USUAL if metric in usual and usual[metric].limit is not None]
        given = self.cleaned_data
        values = {
            "fail_over": given["fail_over"] and given["fail_over"] / 100,
            "iterations": [given["iterations"]] if given["iterations"] else [],
            "device": given["device"] or None,
        }
        changed = {name: value for name, value in values.items() if name in edits}
        return replace(options, targets=[*kept, *edits.get("others", others)], **changed)


class StepForm(EditsForm):
    """An empty field keeps what the files say, which its placeholder shows."""

    position = forms.FloatField(label=pgettext_lazy("of a step", "Order"), min_value=-1e6, max_value=1e6)
    title = forms.CharField(label=gettext_lazy("Name"), required=False, max_length=120)
    note = forms.CharField(label=gettext_lazy("Note: what changed, and why"), required=False, max_length=2000)
    iterations = forms.IntegerField(
        label=gettext_lazy("Iterations"), required=False, min_value=1, max_value=MOST_ITERATIONS
    )
    latency_ms = _amount(gettext_lazy("Latency (ms)"))
    power_w = _amount(gettext_lazy("Power (W)"))
    memory_mb = _amount(gettext_lazy("Peak memory (MB)"))
    cosine = _amount(gettext_lazy("Cosine similarity"), most=1)

    def __init__(
        self, data: Any, prefix: str, name: str, position: int, given: StepOptions, found: Step | None
    ) -> None:
        self.name, self.given = name, given
        initial = {"position": position + 1, "title": given.title, "note": given.note, "iterations": given.iterations}
        super().__init__(
            data, prefix=prefix, initial=initial | {key: _plain(value) for key, value in given.readings.items()}
        )
        known = {"title": name}
        if found:
            known |= {metric: number(value, 4) for metric, value in found.readings.items() if metric in USUAL}
            known |= {"iterations": str(found.iterations or ""), "note": found.note}
        for field, text in known.items():
            self.fields[field].widget.attrs["placeholder"] = text

    def applied_to(self, options: StepOptions) -> StepOptions:
        edits = self.edits
        readings = options.readings | {metric: edits[metric] for metric in USUAL if metric in edits}
        changed = {name: edits[name] for name in ("title", "note", "iterations") if name in edits}
        return replace(options, readings={name: value for name, value in readings.items() if value}, **changed)


class FileForm(EditsForm):
    step = forms.CharField(max_length=200, widget=forms.TextInput({"list": "steps"}))

    def __init__(self, data: Any, prefix: str, path: str, step: str) -> None:
        super().__init__(data, prefix=prefix, initial={"step": step})
        self.path, self.fields["step"].label = path, path


def _usual_and_others(targets: list[Target]) -> tuple[dict[str, Target], list[Target]]:
    """The usual ones have fields of their own, which take no percentage."""
    plain = [target for target in targets if not (target.percent or (target.metric == "cosine" and target.limit > 1))]
    usual = {target.metric: target for target in plain if USUAL.get(target.metric) == target.relation}
    return usual, [target for target in targets if target not in usual.values()]


def _plain(value: float) -> str:
    return f"{value:.12g}"

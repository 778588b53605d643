"""Forms about one file of a run: how to read a log, and what a profile is a profile of."""

from itertools import chain
from typing import Any

import msgspec
from django import forms
from django.utils.translation import gettext, gettext_lazy

from attribution.readers.options import ReadOptions
from attribution.records.errors import InputError
from attribution.records.identity import workload_key
from attribution.records.typed import parse_assignments
from attribution.records.values import Config, show_config
from dashboard.runs.addresses import results_at
from dashboard.runs.forms import MOST_CHOICES, suggesting
from dashboard.runs.loose_profiles import LooseProfile
from dashboard.runs.models import Run, RunFile, WorkloadResult
from dashboard.runs.options import Attach, FileAnswers, answers_of, understood_of
from dashboard.site.forms import EditsForm

UNITS = ["us", "ms", "s", "ns", "cycles", "FPS", "GFLOP/s", "TFLOP/s", "GB/s"]
ATTACH_ROLES = {
    "": gettext_lazy("Not attached"),
    "before": gettext_lazy("The baseline"),
    "after": gettext_lazy("The best configuration"),
    "config": gettext_lazy("The configuration below"),
    "table": gettext_lazy("Several configurations, listed in a .config.csv file"),
}


class AssignmentsField(forms.CharField):
    def clean(self, value: Any) -> Config:
        try:
            return parse_assignments(super().clean(value))
        except InputError as error:
            raise forms.ValidationError(str(error)) from error


class ReadingForm(EditsForm):
    """For a log whose format fixes its columns. Only what the user changes is stored."""

    def __init__(self, file: RunFile, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.given = answers_of(file).read
        self.fields = {
            "unit": suggesting(gettext("Unit of the times"), UNITS),
            "set": AssignmentsField(
                label=gettext("Shape, if the file does not give it"),
                help_text=gettext_lazy("Example: M=512, N=64"),
                required=False,
            ),
        }
        self.initial = {
            "unit": self.given.unit or understood_of(file).facts.get("unit"),
            "set": show_config(self.given.set),
        }

    def answers(self) -> FileAnswers:
        unit = (self.cleaned_data["unit"] or None) if "unit" in self.changed_data else self.given.unit
        return FileAnswers(read=msgspec.structs.replace(self.given, set=self.cleaned_data["set"], unit=unit))


class QuestionForm(forms.Form):
    answer = forms.CharField(required=False, max_length=500)

    def __init__(self, file: RunFile, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.given, self.question = answers_of(file).read, understood_of(file).question

    def clean(self) -> dict[str, Any]:
        text = self.cleaned_data.get("answer")
        if not text or self.question is None:
            raise forms.ValidationError(gettext("Choose an answer."))
        option = self.question.option
        value = [name.strip() for name in text.split(",")] if option in ("shape", "params") else text
        try:
            return {"read": msgspec.convert(msgspec.to_builtins(self.given) | {option: value}, ReadOptions)}
        except msgspec.ValidationError as error:
            raise forms.ValidationError(gettext("Choose one of the answers offered.")) from error

    def answers(self) -> FileAnswers:
        return FileAnswers(read=self.cleaned_data["read"])


class ProfiledShapeForm(forms.Form):
    """Asks which of the current report's shapes was profiled."""

    workload = forms.ChoiceField()
    shape = AssignmentsField(
        label=gettext_lazy("Or type the shape"), help_text=gettext_lazy("Example: M=512, N=64"), required=False
    )

    def __init__(self, run: Run, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.results = WorkloadResult.objects.filter(report=run.current_report_id).order_by("position")
        self.listed = list(self.results.values_list("key", "label", "shape__sizes_key")[: MOST_CHOICES + 1])
        choices = [(key, label) for key, label, _ in self.listed[:MOST_CHOICES]]
        self.fields["workload"] = forms.ChoiceField(
            label=gettext("Shape"), choices=choices if len(choices) == 1 else [("", "–"), *choices], required=False
        )
        if len(self.listed) <= MOST_CHOICES:
            del self.fields["shape"]

    def require_shape(self) -> None:
        if not (self.cleaned_data.get("workload") or self.cleaned_data.get("shape")):
            self.add_error("workload", gettext("Say which shape was profiled."))

    def attached_as(self, role: Any) -> FileAnswers:
        data = self.cleaned_data
        shape, key = data.get("shape"), None
        if not shape:
            # A workload's key changes when its device or operator is named later; its shape does not.
            values, sizes = self.results.values_list("shape__values", "shape__sizes_key").get(key=data["workload"])
            key = data["workload"] if self.results.filter(shape__sizes_key=sizes).count() > 1 else None
            shape = msgspec.json.decode(values)
        return FileAnswers(attach=Attach(role, shape, key, data["config"] if role == "config" else {}))


class AttachForm(ProfiledShapeForm):
    role = forms.ChoiceField(label=gettext_lazy("This is a profile of"), choices=ATTACH_ROLES, required=False)
    config = AssignmentsField(
        label=gettext_lazy("Configuration"), help_text=gettext_lazy("Example: block_m=64, num_warps=4"), required=False
    )
    field_order = ["role", "workload", "shape", "config"]

    def __init__(self, file: RunFile, *args: Any, **kwargs: Any) -> None:
        super().__init__(file.run, *args, **kwargs)
        if now := answers_of(file).attach:
            report = file.run.current_report
            keyed = results_at(report, now.workload).values_list("key", flat=True) if report and now.workload else []
            same = (key for key, _, sizes in self.listed if sizes == workload_key(now.shape))
            self.initial = {
                "role": "config" if now.profiled else now.role,
                "workload": next(chain(keyed, same), ""),
                "config": show_config(now.profiled or now.config),
            }

    def clean(self) -> None:
        role = self.cleaned_data.get("role")
        if role:
            self.require_shape()
        if role == "config" and self.cleaned_data.get("config") == {}:
            self.add_error("config", gettext("Say which configuration was profiled."))

    def answers(self) -> FileAnswers:
        return self.attached_as(self.cleaned_data["role"]) if self.cleaned_data["role"] else FileAnswers()


class AttachManyForm(ProfiledShapeForm):
    """Several profiles of one shape, in one go."""

    def __init__(self, run: Run, profiles: list[LooseProfile], *args: Any, **kwargs: Any) -> None:
        super().__init__(run, *args, **kwargs)
        self.profiles = {f"role-{profile.files[0].id}": profile for profile in profiles}
        roles = {role: text for role, text in ATTACH_ROLES.items() if role != "config"}
        for name, profile in self.profiles.items():
            widget = forms.Select({"aria-label": gettext("What %(name)s is a profile of") % {"name": profile.name}})
            self.fields[name] = forms.ChoiceField(
                choices=roles, initial=profile.suggested_role, widget=widget, required=False
            )

    def rows(self) -> list[tuple[LooseProfile, forms.BoundField]]:
        return [(profile, self[name]) for name, profile in self.profiles.items()]

    def clean(self) -> None:
        self.require_shape()
        roles = [role for name in self.profiles if (role := self.cleaned_data.get(name))]
        if not roles:
            raise forms.ValidationError(gettext("Attach at least one profile."))
        if max(roles.count("before"), roles.count("after")) > 1:
            raise forms.ValidationError(
                gettext("A shape has one baseline and one best. Set the others to “Not attached”.")
            )

    def answers(self) -> list[tuple[LooseProfile, FileAnswers]]:
        roles = ((profile, self.cleaned_data[name]) for name, profile in self.profiles.items())
        return [(profile, self.attached_as(role)) for profile, role in roles if role]

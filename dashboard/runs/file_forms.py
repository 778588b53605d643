"""Forms about one file of a run: how to read a log, and what a profile is a profile of."""

from typing import Any

import msgspec
from django import forms

from attribution.errors import InputError
from attribution.readers.options import ReadOptions
from attribution.records.values import Config, show_config
from dashboard.commands.inputs import parse_assignments
from dashboard.runs.forms import MOST_CHOICES, suggesting
from dashboard.runs.models import RunFile, WorkloadResult
from dashboard.runs.options import Attach, FileAnswers, answers_of, understood_of

ROLES = {
    "param": "Parameter",
    "shape": "Shape",
    "time": "Time or rate",
    "repeat": "Repeat of the time",
    "status": "Status",
    "baseline": "Baseline",
    "cost": "Cost of trying",
    "counter": "Hardware counter",
    "outcome": "Other result",
    "label": "Label",
    "operator": "Operator",
    "dtype": "Data type",
    "device": "Device",
    "ignored": "Ignore",
}
UNITS = ["us", "ms", "s", "ns", "cycles", "FPS", "GFLOP/s", "TFLOP/s", "GB/s"]
DIRECTIONS = {"": "As the unit implies", "lower": "Lower is better", "higher": "Higher is better"}
ATTACH_ROLES = {
    "": "Nothing yet",
    "before": "The baseline",
    "after": "The best configuration",
    "config": "The configuration below",
    "table": "Several, listed in a .config.csv file",
}


class AssignmentsField(forms.CharField):
    def clean(self, value: Any) -> Config:
        try:
            return parse_assignments(super().clean(value))
        except InputError as error:
            raise forms.ValidationError(str(error)) from error


class ReadingForm(forms.Form):
    """Only what the user changes is stored, so the rest keeps following the file."""

    def __init__(self, file: RunFile, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.given = answers_of(file).read
        facts = understood_of(file).facts
        self.columns = facts.get("columns", [])[:MOST_CHOICES]
        self.fields = {
            "time": suggesting("Time column", [column["name"] for column in self.columns]),
            "unit": suggesting("Its unit", UNITS),
            "direction": forms.ChoiceField(label="Which is better", choices=DIRECTIONS, required=False),
            "set": AssignmentsField(label="Shape that the file lacks", help_text="Such as M=512, N=64", required=False),
        }
        self.initial = {
            "time": self.given.time or facts.get("time_column"),
            "unit": self.given.unit or facts.get("unit"),
            "direction": self.given.direction or "",
            "set": show_config(self.given.set),
        }
        for number, column in enumerate(self.columns):
            widget = forms.Select({"aria-label": f"What {column['name']} is"})
            self.fields[f"c{number}"] = forms.ChoiceField(choices=ROLES, initial=column["role"], widget=widget)

    def general(self) -> list[forms.BoundField]:
        return [self[name] for name in ("time", "unit", "direction", "set")]

    def column_rows(self) -> list[tuple[dict[str, Any], forms.BoundField]]:
        return [(column, self[f"c{number}"]) for number, column in enumerate(self.columns)]

    def answers(self) -> FileAnswers:
        data, changed = self.cleaned_data, self.changed_data
        roles = {column["name"]: data[field.name] for column, field in self.column_rows() if field.name in changed}
        stated = {name: data[name] or None for name in ("time", "unit", "direction") if name in changed}
        if chosen_time := next((name for name, role in roles.items() if role == "time"), None):
            stated["time"] = chosen_time
        if "time" in stated:
            stated.setdefault("unit", None)  # the old column's unit says nothing of the new one
        roles = {name: role for name, role in (self.given.roles | roles).items() if role != "time"}
        return FileAnswers(read=msgspec.structs.replace(self.given, set=data["set"], roles=roles, **stated))


class QuestionForm(forms.Form):
    answer = forms.CharField(required=False, max_length=500)

    def __init__(self, file: RunFile, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.given, self.question = answers_of(file).read, understood_of(file).question

    def clean(self) -> dict[str, Any]:
        text = self.cleaned_data.get("answer")
        if not text or self.question is None:
            raise forms.ValidationError("Choose an answer.")
        option = self.question.option
        value = [name.strip() for name in text.split(",")] if option in ("shape", "params") else text
        try:
            return {"read": msgspec.convert(msgspec.to_builtins(self.given) | {option: value}, ReadOptions)}
        except msgspec.ValidationError as error:
            raise forms.ValidationError("Choose one of the answers offered.") from error

    def answers(self) -> FileAnswers:
        return FileAnswers(read=self.cleaned_data["read"])


class AttachForm(forms.Form):
    role = forms.ChoiceField(label="This is a profile of", choices=ATTACH_ROLES, required=False)
    workload = forms.ChoiceField(label="On the shape", required=False)
    shape = AssignmentsField(label="Or type the shape", help_text="Such as M=512, N=64", required=False)
    config = AssignmentsField(label="Configuration", help_text="Such as block_m=64, num_warps=4", required=False)

    def __init__(self, file: RunFile, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.results = WorkloadResult.objects.filter(report=file.run.current_report_id).order_by("position")
        listed = list(self.results.values_list("key", "label", "shape__values")[: MOST_CHOICES + 1])
        choices = [(key, label) for key, label, _ in listed[:MOST_CHOICES]]
        self.fields["workload"] = forms.ChoiceField(
            label="On the shape", choices=choices if len(choices) == 1 else [("", "–"), *choices], required=False
        )
        if len(listed) <= MOST_CHOICES:
            del self.fields["shape"]
        if now := answers_of(file).attach:
            same = (key for key, _, values in listed if now.shape and msgspec.json.decode(values) == now.shape)
            self.initial = {
                "role": now.role,
                "workload": now.workload or next(same, ""),
                "config": show_config(now.config),
            }

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if data.get("role") and not (data.get("workload") or data.get("shape")):
            self.add_error("workload", "Say which shape was profiled.")
        if data.get("role") == "config" and data.get("config") == {}:
            self.add_error("config", "Say which configuration was profiled.")
        return data

    def answers(self) -> FileAnswers:
        data = self.cleaned_data
        if not data["role"]:
            return FileAnswers()
        if data.get("shape"):
            return FileAnswers(attach=Attach(data["role"], data["shape"], config=data["config"]))
        # A workload's key changes when its device or operator is named later; its shape does not.
        values = self.results.values_list("shape__values", flat=True).get(key=data["workload"])
        key = data["workload"] if self.results.filter(shape__values=values).count() > 1 else None
        return FileAnswers(attach=Attach(data["role"], msgspec.json.decode(values), key, data["config"]))

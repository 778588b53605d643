"""Forms about a run as a whole."""

from collections.abc import Container
from typing import Any
from uuid import UUID

import msgspec
from django import forms
from django.forms.renderers import BaseRenderer
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext

from attribution.records.column import Column
from attribution.records.errors import InputError
from attribution.records.toolchain import Toolchain, parse_toolchain
from attribution.records.values import Config, identity, show_value
from attribution.retrospective.options import RunOptions
from dashboard.catalog.lookup import device_names
from dashboard.site.forms import EditsForm

DTYPES = ["fp16", "bf16", "fp32", "tf32", "fp64", "fp8", "int8", "fp4", "w4a16", "w8a16", "fp32-ieee", "fp16-acc32"]
MOST_CHOICES = 500


class Suggesting(forms.TextInput):
    """Free text, with suggestions."""

    suggestions: list[str] = []

    def render(self, name: str, value: Any, attrs: Any = None, renderer: BaseRenderer | None = None) -> SafeString:
        list_id = f"{name}-suggestions"
        box = super().render(name, value, {**(attrs or {}), "list": list_id, "autocomplete": "off"}, renderer)
        options = format_html_join("", '<option value="{}">', ((text,) for text in self.suggestions))
        return format_html('{}<datalist id="{}">{}</datalist>', box, list_id, options)


def suggesting(label: str, suggestions: list[str], placeholder: str = "", **options: Any) -> forms.CharField:
    widget = Suggesting({"placeholder": placeholder})
    widget.suggestions = suggestions
    return forms.CharField(label=label, required=False, max_length=200, widget=widget, **options)


class RunForm(EditsForm):
    """What logs often leave out."""

    def __init__(self, team_id: UUID, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields = {
            "title": suggesting(gettext("Name"), [], gettext("From the files")),
            "device": suggesting(gettext("Device"), device_names(team_id), gettext("From the files")),
            "operator": suggesting(gettext("Operator"), ["matmul", "conv2d", "attention"], gettext("From the files")),
            "dtype": suggesting(gettext("Data type"), DTYPES, gettext("From the files")),
            "toolchain": suggesting(gettext("Toolchain"), [], "Triton 3.6, CUDA 12.8"),
            "complete": forms.BooleanField(
                label=gettext("This is a full sweep"),
                help_text=gettext("A configuration that is not in the log cannot be built."),
                required=False,
            ),
        }

    def clean_toolchain(self) -> Toolchain:
        try:
            return parse_toolchain(self.cleaned_data["toolchain"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from error

    def options(self, base: RunOptions) -> RunOptions:
        named = {name: self.cleaned_data[name] or None for name in ("device", "operator", "dtype")}
        read = msgspec.structs.replace(base.read, complete=self.cleaned_data["complete"], **named)
        return msgspec.structs.replace(base, read=read, toolchain=self.cleaned_data["toolchain"])


class BaselineForm(forms.Form):
    """One choice per parameter. Fields are numbered, since a parameter's name can be any text."""

    def __init__(self, params: dict[str, Column], current: Config, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.names = {f"p{number}": name for number, name in enumerate(params)}
        for field, name in self.names.items():
            choices = [(identity(level), show_value(level)) for level in params[name].levels[:MOST_CHOICES]]
            only = choices[0][0] if len(choices) == 1 else ""
            initial = identity(current[name]) if name in current else only
            self.fields[field] = forms.ChoiceField(
                label=name, choices=[("", "–"), *choices], initial=initial, required=False
            )

    def fields_for(self, names: Container[str]) -> list[forms.BoundField]:
        return [self[field] for field, name in self.names.items() if name in names]

    def clean(self) -> None:
        if not any(self.cleaned_data.values()):
            raise forms.ValidationError(gettext("Choose the value that each parameter had before tuning."))

    def config(self) -> Config:
        chosen = {name: self.cleaned_data[field] for field, name in self.names.items()}
        return {name: msgspec.json.decode(text) for name, text in chosen.items() if text}

"""Every form is laid out alike: `{{ form }}`, or `{{ form.name.as_field_group }}` for one field."""

from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    form_template_name = "site/form.html"
    field_template_name = "site/field.html"


class EditsForm(forms.Form):
    """For changing what is stored. It sends back what it showed, so that an older page undoes no newer change.

    A field that the user left alone is cleaned to its `initial` value, which is what is stored now.
    """

    def __getitem__(self, name: str) -> forms.BoundField:
        bound = super().__getitem__(name)
        bound.field.show_hidden_initial = not self.is_bound or bound.html_initial_name in self.data
        return bound

    def full_clean(self) -> None:
        shown = [bound for bound in self if bound.field.show_hidden_initial and not bound.field.disabled]
        untouched = [bound.field for bound in shown if self.is_bound and bound.name not in self.changed_data]
        for field in untouched:
            field.disabled = True  # Django then cleans the initial value, and not the one that was sent
        super().full_clean()
        for field in untouched:
            field.disabled = False

    @property
    def edits(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy

from attribution.experiments.plan import USUAL_RUNS, make_plan, parse_ranges
from attribution.experiments.run_sheet import plan_sheet
from attribution.records.errors import InputError
from attribution.records.typed import parse_assignments

EXAMPLE = "block_m = 32, 64, 128\nblock_n = 32, 64, 128\nblock_k = 32, 64\nnum_warps = 4, 8\nnum_stages = 2, 4"
BUDGETS = [16, 32, 64, 128, 256]


class PlanForm(forms.Form):
    ranges = forms.CharField(
        label=gettext_lazy("Parameters and their values"),
        help_text=gettext_lazy(
            "One parameter on each line. Put the value that you use today first. These first values are the baseline."
        ),
        initial=EXAMPLE,
        max_length=3000,
        widget=forms.Textarea({"rows": 7, "spellcheck": "false"}),
    )
    shape = forms.CharField(
        label=gettext_lazy("Shape"),
        help_text=gettext_lazy("Optional, such as M=4096, N=4096, K=4096."),
        required=False,
        max_length=300,
    )
    runs = forms.TypedChoiceField(
        label=gettext_lazy("Most configurations to run"),
        choices=[(runs, str(runs)) for runs in BUDGETS],
        coerce=int,
        initial=USUAL_RUNS,
    )

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if self.errors:
            return given
        try:
            plan = make_plan(parse_ranges(given["ranges"].splitlines()), given["runs"])
            return given | {"plan": plan, "sheet": plan_sheet(plan.configs, parse_assignments(given["shape"]))}
        except InputError as error:
            raise forms.ValidationError(str(error)) from error

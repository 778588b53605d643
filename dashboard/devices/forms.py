"""A device's figures, a file of measured peaks, and what a team states about an operator."""

import re
from collections.abc import Sequence
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext, gettext_lazy

from attribution.records.errors import formula_problem
from attribution.records.messages import peak_label, say
from attribution.records.values import Config, show_config
from attribution.text.figures import UNKNOWN
from dashboard.site.forms import EditsForm
from hwmodel.architectures import architectures
from hwmodel.devices import ANY_PRECISION, BUFFERS, LEVELS, PRECISIONS, Device, find_device
from hwmodel.dtypes import Widths
from hwmodel.formulas import FUNCTIONS, MAX_LENGTH, FormulaError, names_in
from hwmodel.operators import KINDS, OperatorModel, cost_of
from hwmodel.roofline import roof_name
from hwmodel.tiles import ROLES, roles_of
from hwmodel.work import UnknownWork

FAMILIES = [("nvidia", "NVIDIA"), ("amd", "AMD"), ("ascend", gettext_lazy("Ascend")), ("other", gettext_lazy("Other"))]
BASES = [
    ("stated", gettext_lazy("As given")),
    ("datasheet", gettext_lazy("Datasheet")),
    ("measured", gettext_lazy("Measured")),
    ("partly measured", gettext_lazy("Partly measured")),
]
LARGEST_PEAKS_FILE = 1_000_000
TFLOPS = 1000
# The device's tables: for each, its keys with their labels, and the factor from what is typed to what is stored.
TABLES: dict[str, tuple[dict[str, Any], float]] = {
    "gflops": (
        {
            name: gettext_lazy("Any precision") if name == ANY_PRECISION else peak_label(roof_name(name))
            for name in PRECISIONS
        },
        TFLOPS,
    ),
    "gb_per_s": ({level: level for level in LEVELS}, 1),
    "buffers_kib": ({name: gettext_lazy("Shared memory") if name == "shared" else name for name in BUFFERS}, 1),
}


def _figure(label: Any) -> forms.FloatField:
    widget = forms.NumberInput(attrs={"min": 0})
    return forms.FloatField(label=label, required=False, min_value=0.000001, max_value=10_000_000, widget=widget)


class DeviceForm(EditsForm):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=200)
    aliases = forms.CharField(
        label=gettext_lazy("Other names"),
        required=False,
        max_length=2000,
        help_text=gettext_lazy("As they are written in logs, separated by commas."),
    )
    family = forms.ChoiceField(label=gettext_lazy("Maker"), choices=FAMILIES, initial="other")
    architecture = forms.ChoiceField(
        label=gettext_lazy("Architecture"),
        required=False,
        choices=[("", gettext_lazy("Not stated")), *((name, name) for name in architectures())],
    )
    cores = forms.IntegerField(label=gettext_lazy("Cores"), required=False, min_value=1, max_value=1_000_000)
    clock_mhz = _figure(gettext_lazy("Clock (MHz)"))
    l2_mib = _figure(gettext_lazy("L2 size (MiB)"))
    tdp_w = _figure(gettext_lazy("Power limit (W)"))
    matrix_tile = forms.RegexField(
        r"^[1-9]\d{0,3}(\s*[x×X*]\s*[1-9]\d{0,3}){1,2}$",
        required=False,
        label=gettext_lazy("Matrix tile"),
        strip=True,
        widget=forms.TextInput(attrs={"placeholder": "16x16x16"}),
        error_messages={"invalid": gettext_lazy("Write it as rows x columns x depth, such as 16x16x16.")},
    )
    basis = forms.ChoiceField(label=gettext_lazy("Kind of source"), choices=BASES)
    source = forms.CharField(
        label=gettext_lazy("Source"),
        required=False,
        max_length=2000,
        help_text=gettext_lazy("Where a teammate can check the figures."),
    )

    def __init__(self, data: Any, start: Device, others: Sequence[Device]) -> None:
        super().__init__(data, initial=_initial(start))
        self._others, self._start = others, start
        for table, (labels, _) in TABLES.items():
            self.fields |= {f"{table}_{key}": _figure(label) for key, label in labels.items()}

    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        titles = [
            gettext("Dense compute peaks (TFLOP/s)"),
            gettext("Bandwidth (GB/s)"),
            gettext("On-chip memory of one block or core (KiB)"),
        ]
        tables = [[self[f"{table}_{key}"] for key in labels] for table, (labels, _) in TABLES.items()]
        chip = [self[name] for name in ("architecture", "cores", "clock_mhz", "matrix_tile", "l2_mib", "tdp_w")]
        return list(zip([*titles, gettext("Chip")], [*tables, chip], strict=True))

    def clean(self) -> None:
        data = self.cleaned_data
        for name in filter(None, [data.get("name"), *_aliases(data.get("aliases", ""))]):
            if (taken := find_device(name, self._others)) in self._others:
                problem = gettext("%(name)s is already a name of the team's device %(device)s.")
                raise forms.ValidationError(problem, params={"name": name, "device": taken and taken.name})
        if not self.errors and not any(data[name] for name in data if name.startswith(("gflops", "gb_per_s"))):
            raise forms.ValidationError(gettext("Give at least one compute peak or bandwidth."))

    def device(self) -> Device:
        data = self.cleaned_data
        tables: dict[str, Any] = {
            table: {key: round(data[f"{table}_{key}"] * scale, 6) for key in labels if data[f"{table}_{key}"]}
            for table, (labels, scale) in TABLES.items()
        }
        plain = {name: data[name] for name in ("family", "cores", "clock_mhz", "l2_mib", "tdp_w", "basis", "source")}
        tile = [int(side) for side in re.findall(r"\d+", data["matrix_tile"])]
        if architecture := architectures().get(data["architecture"]):
            plain["architecture"] = architecture.name
            tables["buffers_kib"].setdefault("shared", architecture.shared_kib)
        return Device(data["name"], _aliases(data["aliases"]), matrix_tile=tile, **plain, **tables)


class PeaksForm(forms.Form):
    name = forms.CharField(
        label=gettext_lazy("Device"),
        max_length=200,
        widget=forms.TextInput(attrs={"list": "device-names"}),
        help_text=gettext_lazy("Type a new name, or pick a known device to replace its peaks for this team."),
    )
    file = forms.FileField(
        label=gettext_lazy("File"),
        help_text=gettext_lazy("From mperf, NERSC's roofline scripts, ERT, clpeak or rocprofiler-compute."),
    )

    def clean_file(self) -> UploadedFile:
        file = self.cleaned_data["file"]
        if file.size > LARGEST_PEAKS_FILE:
            problem = gettext("%(file)s is over 1 MB, which is too large for a file of peaks.")
            raise forms.ValidationError(problem, params={"file": file.name})
        return file


class OperatorForm(EditsForm):
    kind = forms.ChoiceField(
        label=gettext_lazy("Kind of operator"),
        required=False,
        choices=[("", gettext_lazy("Decide from its name and shape")), *zip(KINDS, KINDS, strict=True)],
    )
    flops = forms.CharField(label=gettext_lazy("FLOPs of one call"), required=False, max_length=MAX_LENGTH)
    bytes = forms.CharField(
        label=gettext_lazy("Fewest bytes that one call must move"), required=False, max_length=MAX_LENGTH
    )

    def __init__(self, data: Any, model: OperatorModel, operator: str, shape: Config, params: list[str]) -> None:
        """`shape` and `params` are those of one of the operator's workloads."""
        chosen = {role: name for name, role in model.tile_names.items()}
        super().__init__(data, initial={"kind": model.kind, "flops": model.flops, "bytes": model.bytes, **chosen})
        self._operator, self._shape = operator, shape
        usual, names = roles_of(params), list(dict.fromkeys([*params, *model.tile_names]))
        for role in ROLES:
            recognised = gettext("%(name)s (recognised)") % {"name": usual.get(role)}
            default = ("", recognised if role in usual else gettext("None"))
            choices = [default, *((name, name) for name in names)]
            self.fields[role] = forms.ChoiceField(label=say(f"tile.{role}"), required=False, choices=choices)

    def role_fields(self) -> list[forms.BoundField]:
        return [self[role] for role in ROLES]

    def functions(self) -> list[str]:
        return list(FUNCTIONS)

    def clean(self) -> None:
        for name in ("flops", "bytes"):
            try:
                names_in(self.cleaned_data.get(name) or "1")
            except FormulaError as error:
                problem = gettext("This formula cannot be used: %(cause)s.")
                self.add_error(name, problem % {"cause": formula_problem(error)})
        chosen = [self.cleaned_data[role] for role in ROLES if self.cleaned_data.get(role)]
        if len(set(chosen)) < len(chosen):
            raise forms.ValidationError(gettext("A parameter can have only one role."))
        if not self.errors:
            self._try_on_shape(self.model())

    def model(self) -> OperatorModel:
        data = self.cleaned_data
        tile_names = {data[role]: role for role in ROLES if data[role]}
        return OperatorModel(data["kind"] or None, data["flops"] or None, data["bytes"] or None, tile_names)

    def _try_on_shape(self, model: OperatorModel) -> None:
        shape = show_config(self._shape) or UNKNOWN
        try:
            cost_of(self._operator, self._shape, Widths(1, 1, 1), model)
        except FormulaError as error:
            problem = gettext("A formula fails on this shape (%(shape)s): %(cause)s.")
            raise forms.ValidationError(problem, params={"shape": shape, "cause": formula_problem(error)}) from error
        except UnknownWork as unknown:
            if unknown.fact == "sizes" and (model.kind or model.flops or model.bytes):
                problem = gettext(
                    "The model cannot work out FLOPs and bytes for this shape (%(shape)s). Give both formulas."
                )
                raise forms.ValidationError(problem, params={"shape": shape}) from unknown


def _initial(device: Device) -> dict[str, Any]:
    fields = {name: getattr(device, name) for name in device.__struct_fields__}
    figures = {
        f"{table}_{key}": value / scale for table, (_, scale) in TABLES.items() for key, value in fields[table].items()
    }
    values = {
        name: f"{value:.10g}" if isinstance(value, float) else value for name, value in (fields | figures).items()
    }
    return values | {"aliases": ", ".join(device.aliases), "matrix_tile": "x".join(map(str, device.matrix_tile))}


def _aliases(text: str) -> list[str]:
    return [alias.strip() for alias in re.split("[,，]", text) if alias.strip()]

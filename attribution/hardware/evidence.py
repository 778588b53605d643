"""Gathers what the log, the profiles, the catalogue and the team say about each workload's hardware."""

import math
from collections.abc import Iterable
from dataclasses import replace

from attribution.hardware.attached import Attached, attach
from attribution.hardware.case import Case, side_of
from attribution.hardware.devices import choose_device
from attribution.hardware.inputs import HardwareInputs
from attribution.hardware.launches import Counters, trial_counters
from attribution.hardware.machine import Machine, dtypes_for
from attribution.hardware.problems import problem_of
from attribution.records.errors import formula_problem
from attribution.records.findings import Finding
from attribution.records.messages import Message
from attribution.records.values import Config
from attribution.records.workloads import Workload, Workloads
from hwmodel.devices import Device, find_device, similar_devices
from hwmodel.dtypes import Dtypes, in_kernels, with_settings
from hwmodel.formulas import FormulaError
from hwmodel.operators import Cost, Kind, OperatorModel, cost_of, gemm_view, kind_of
from hwmodel.tiles import roles_of
from hwmodel.work import Fact, UnknownWork, is_backward

MOST_NAMED = 6
_FLOP_RATES = {"GFLOP/S": 1, "TFLOP/S": 1000}
_NOTHING = Attached()
_LOG_EVERY_BATCH = ("inductor", "autotvm", "tunableop")  # their shapes leave out a batch only where it is 1


class HardwareFacts:
    def __init__(self, workloads: Workloads, inputs: HardwareInputs) -> None:
        self._inputs, self._trials = inputs, workloads.trials
        self._attached = attach(workloads, inputs.attachments)
        # A log that names no device ran on the one that all its profiles name.
        profiled = {held.device for held in self._attached.values() if held.device}
        self._profiled_device = profiled.pop() if len(profiled) == 1 else None
        self._devices: dict[str | None, Device | None] = {}
        self._roles: dict[tuple[str | None, tuple[str, ...]], dict[str, str]] = {}
        self._machines: dict[tuple[object, ...], Machine] = {}

    def attached_to(self, workload: Workload) -> Attached:
        return self._attached.get(workload.index, _NOTHING)

    def profiled_device(self, workload: Workload) -> str | None:
        return self.attached_to(workload).device or self._profiled_device

    def case(self, workload: Workload, best: int, baseline: Config | None, baseline_us: float | None) -> Case:
        operator, attached = workload.operator, self.attached_to(workload)
        model = self._inputs.operator(operator)
        device = self._device(workload.device or self.profiled_device(workload))
        if (operator, workload.names) not in self._roles:
            self._roles[operator, workload.names] = roles_of(workload.names, model.tile_names)
        roles, before, old = self._roles[operator, workload.names], None, Counters()
        params, best_us = workload.config(best), float(workload.time_us[best])
        new = _merged(self._logged(workload, best, best_us), attached, params, "after", device)
        if baseline or baseline_us or "before" in attached.sides:
            found = workload.matching(baseline).tolist() if baseline and self._trials.counters else []
            logged = self._logged(workload, found[0] if len(found) == 1 else None, baseline_us)
            old = _merged(logged, attached, baseline, "before", device)
            before = side_of(baseline, baseline_us, old, new, roles)
        after, shape = side_of(params, best_us, new, old, roles), problem_of(self._trials, int(workload.rows[best]))
        kind = None if is_backward(shape) else model.kind or kind_of(operator, shape)
        machine = self._machine(workload, shape, device, kind, new)
        gemm = gemm_view(operator, shape, kind) if kind else None
        cost, missing, notes = _cost(workload, shape, machine.dtypes, model)
        relative_time = self._trials.provenance.relative_time
        notes = [*attached.notes, *notes]
        return Case(machine, kind, cost, gemm, roles, before, after, notes, relative_time, missing, shape)

    def other_device(self, workload: Workload) -> list[Finding]:
        profiles = self.attached_to(workload).profiles
        names = [workload.device, *(profile.device for profile in profiles)] if profiles else []
        distinct = sorted({device.name for name in names if (device := find_device(name, self._inputs.devices))})
        if len(distinct) < 2:
            return []
        text = Message("hardware.different_devices", devices=distinct)
        return [Finding("different_device", "warning", text, Message("hardware.profile_same_device"))]

    def unknown_devices(self, workloads: Iterable[Workload]) -> list[Finding]:
        names = {workload.device or self.profiled_device(workload) for workload in workloads}
        unknown = sorted(name for name in names if name and not self._device(name))[:MOST_NAMED]
        if not unknown:
            return []
        similar = [device.name for name in unknown for device in similar_devices(name, self._inputs.devices)]
        text = Message("hardware.unknown_device", names=list(map(repr, unknown)))
        step = Message("hardware.choose_device" if similar else "hardware.add_device", similar=similar[:MOST_NAMED])
        return [Finding("unknown_device", "info", text, step)]

    def _device(self, name: str | None) -> Device | None:
        if name not in self._devices:
            self._devices[name] = choose_device(name, self._inputs.devices, self._inputs.ceilings)
        return self._devices[name]

    def _machine(
        self, workload: Workload, shape: Config, device: Device | None, kind: Kind | None, best: Counters
    ) -> Machine:
        """The same for every configuration, so that a faster one never gets a higher roof."""
        dtype = workload.dtype or self.attached_to(workload).precision
        dtypes = dtypes_for(dtype, workload.operator, kind, shape)
        if best["matrix_util"] == 0 or best.labels.get("precision") == "vector_fp32":
            dtypes = dtypes._replace(ieee=True)
        key = id(device), workload.operator, workload.names, dtypes
        if key not in self._machines:
            columns = self._trials.shape | {name: self._trials.params[name] for name in workload.names}
            dtypes = with_settings(dtypes, {name: column.levels for name, column in columns.items()})
            self._machines[key] = Machine(device, in_kernels(dtypes, [workload.operator or ""]))
        return self._machines[key]

    def _logged(self, workload: Workload, index: int | None, time_us: float | None) -> Counters:
        """A log that gives FLOP/s in place of a time has measured that rate."""
        counters = Counters() if index is None else trial_counters(self._trials, int(workload.rows[index]))
        provenance = self._trials.provenance
        if provenance.rate_scale and time_us and (scale := _FLOP_RATES.get((provenance.unit or "").upper())):
            return Counters({"gflops": scale * provenance.rate_scale / time_us} | counters.values)
        return counters


def _merged(logged: Counters, attached: Attached, params: Config | None, role: str, device: Device | None) -> Counters:
    """A profile's figures win over the log's, and those of a profile of this side over a table's."""
    held = [logged, *filter(None, [attached.of(params), attached.side(role, params)])]
    values = {name: value for counters in held for name, value in counters.values.items()}
    if device and "dram_gb_per_s" in values and (peak := device.gb_per_s.get("DRAM")):
        values.setdefault("dram_util", values["dram_gb_per_s"] / peak)
    return replace(held[-1], values=values, family=device.family if device else None) if values else logged


def _cost(
    workload: Workload, shape: Config, dtypes: Dtypes, model: OperatorModel
) -> tuple[Cost | None, Fact | None, list[Message]]:
    """With the one fact that it most lacks, and notes."""
    if any(tool in workload.trials.provenance.format for tool in _LOG_EVERY_BATCH) and "M" in shape:
        shape = {"batch": 1} | shape
    try:
        cost = cost_of(workload.operator, shape, dtypes.widths, model)
    except UnknownWork as unknown:
        return None, unknown.fact, []
    except FormulaError as error:
        return None, None, [Message("hardware.formula_unused", cause=formula_problem(error))]
    if not dtypes.precisions:
        return cost, "dtype", []
    if math.isnan(dtypes.widths.weights) and not cost.least_bytes:
        return cost, "weight_bits", []
    return cost, "density" if "no_mask" in cost.assumed else None, []

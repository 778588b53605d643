"""The time below which a kernel would outrun its device."""

from attribution.hardware.devices import choose_device
from attribution.hardware.inputs import HardwareInputs
from attribution.hardware.machine import dtypes_for
from attribution.hardware.problems import problem_of
from attribution.records.trials import Trials
from hwmodel.dtypes import Widths
from hwmodel.formulas import FormulaError
from hwmodel.operators import cost_of, kind_of
from hwmodel.roofline import compute_roof
from hwmodel.work import UnknownWork


def least_time(hardware: HardwareInputs, trials: Trials, row: int) -> float | None:
    """Microseconds at the highest peak that the dtype may use. Bytes set no bound, as they may come from a cache."""
    if trials.provenance.relative_time or not (trials.device.value(row) or hardware.ceilings):
        return None
    device, operator = (
        choose_device(trials.device.value(row), hardware.devices, hardware.ceilings),
        trials.operator.value(row),
    )
    shape, model = problem_of(trials, row), hardware.operator(operator)
    try:
        cost = cost_of(operator, shape, Widths(1, 1, 1), model)
    except (FormulaError, UnknownWork):
        return None
    if not (device and device.gflops) or "no_mask" in cost.assumed:
        return None
    dtypes = dtypes_for(trials.dtype.value(row), operator, model.kind or kind_of(operator, shape), shape)
    peak = compute_roof(device, dtypes)
    return cost.flops / 1e3 / (peak.gflops if peak else max(device.gflops.values()))

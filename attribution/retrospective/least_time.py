"""The time below which a kernel would outrun its device."""

from attribution.hardware.devices import choose_device
from attribution.hardware.inputs import HardwareInputs
from attribution.records.trials import Trials
from hwmodel.formulas import FormulaError
from hwmodel.operators import cost_of
from hwmodel.precisions import precision_of


def least_time(hardware: HardwareInputs, trials: Trials, row: int) -> float | None:
    """Microseconds at the highest peak that the dtype may use. Bytes set no bound, as they may come from a cache."""
    if trials.provenance.relative_time or not (trials.device.value(row) or hardware.ceilings):
        return None
    device, operator = (
        choose_device(trials.device.value(row), hardware.devices, hardware.ceilings),
        trials.operator.value(row),
    )
    try:
        cost = cost_of(operator, trials.shape_of(row), 1, hardware.operator(operator))
    except FormulaError:
        return None
    if not (device and device.gflops and cost):
        return None
    precision = precision_of(trials.dtype.value(row))
    peaks = [device.peak_gflops(one) or 0 for one in ([precision, "tf32"] if precision == "fp32" else [precision])]
    return cost.flops / 1e3 / ((precision and max(peaks)) or max(device.gflops.values()))

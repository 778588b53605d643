"""A kernel's place on the roofline: measured where counters allow, and modelled otherwise."""

from msgspec.structs import replace

from attribution.hardware.bottleneck import verdict_of
from attribution.hardware.launches import Counters, Rows, counters_of, launch_kinds
from attribution.hardware.machine import Machine, dtypes_for
from attribution.records.messages import Message, paragraph
from attribution.records.profile import Profile
from attribution.records.roofline import Level, Point, Roofs, place
from hwmodel.devices import ANY_PRECISION, PEAK_KINDS, Device, Peak
from hwmodel.dtypes import in_kernels
from hwmodel.operators import Cost, kind_of
from hwmodel.precisions import precision_of
from hwmodel.roofline import compute_roof, roof_name
from hwmodel.tensor_costs import cost_of_tensors

_CACHES = {"L2": "l2_bytes", "L1": "l1_bytes"}
KERNELS_READ = 8  # of an operator's launches, for what their names say of its arithmetic


def locate(
    label: Message,
    counters: Counters,
    machine: Machine,
    cost: Cost | None = None,
    time_us: float | None = None,
    tile_bytes: float | None = None,
    other: Counters | None = None,
) -> tuple[Point, Roofs]:
    """`time_us` is the tuner's, and `tile_bytes` what the tiles load and store according to the model.

    `other` are the counters of the other side of the change.
    """
    profiled_us = counters.time_us or time_us
    traffic = _positive(counters["dram_gb_per_s"]) or _rate(counters["dram_bytes"], profiled_us)
    note = Message("roofs.from_shape") if cost and profiled_us else None
    if not traffic and (traffic := _rate(counters["global_bytes"], profiled_us)):
        note = Message("roofs.with_l2_hits")
    modelled = not traffic and cost is not None
    time_us = (time_us or profiled_us) if modelled else profiled_us
    # The shape's FLOPs win over counted ones, which credit a kernel for its padding.
    gflops = _rate(cost.flops, time_us) if cost else None
    gflops = gflops or _positive(counters["gflops"]) or _rate(counters["flops"], time_us)
    intensity: float | None
    if modelled and cost:
        intensity, note = cost.flops / cost.least_bytes if cost.least_bytes else None, Message("roofs.least_bytes")
        caches = [Level("L2", cost.flops / tile_bytes, gflops)] if tile_bytes and gflops else []
    else:
        intensity = gflops / traffic if gflops and traffic else None
        rates = {level: _rate(counters[name], time_us) for level, name in _CACHES.items()}
        caches = [Level(level, gflops / rate, gflops) for level, rate in rates.items() if rate and gflops]
    peak = _compute_roof(counters, machine, cost)
    roofs, verdict = machine.roofs(peak, counters), verdict_of(counters, other)
    point = place(
        label,
        intensity,
        gflops,
        peak.gflops if peak else None,
        roofs.gb_per_s.get("DRAM"),
        basis="modelled" if modelled else "measured",
        bottleneck=verdict.bottleneck if verdict else None,
        time_us=time_us,
        caches=caches,
        note=note if intensity and gflops else _why_absent(counters, gflops, modelled),
    )
    return point, roofs


def point_of(
    profile: Profile,
    rows: Rows,
    label: Message,
    device: Device | None,
    dtype: str | None = None,
    cost: Cost | None = None,
) -> Point:
    """One call of the kernel that these rows launched. Without `cost`, it comes from the first row's tensors."""
    counters, row = counters_of(profile, rows), rows[0]
    operator = (profile.operators[row] if profile.operators else None) or profile.names[row]
    types = profile.dtypes[row] if profile.dtypes and not dtype else None
    # Only logged types count: those in a kernel's name may be its accumulator's or its indices'.
    dtypes = dtypes_for(dtype or types, None, kind_of(operator, {}), {})
    machine = Machine(device, in_kernels(dtypes, [profile.names[one] for one in rows[:KERNELS_READ]]))
    if not cost and dtypes.precisions and profile.shapes and (inputs := profile.shapes[row]):
        outputs = profile.output_shapes[row] if profile.output_shapes else None
        cost = cost_of_tensors(operator, inputs, outputs, dtypes.widths, types)
    point = locate(label, counters, machine, cost)[0]
    notes = [point.note, *(Message(f"roofs.assumes_{name}") for name in (cost.assumed if cost else ()))]
    if device and device.gflops and point.placed and not (dtypes.precisions or point.attainable_gflops):
        notes.append(Message("roofs.no_dtype"))
    if (kinds := launch_kinds(profile, rows)) > 1:
        notes.append(Message("roofs.averaged", count=kinds))
    return replace(point, note=paragraph(notes) or None)


def _compute_roof(counters: Counters, machine: Machine, cost: Cost | None) -> Peak | None:
    """Counted FLOPs say which unit ran them, and in which precision."""
    counted, profiled = counters.labels.get("precision"), _positive(counters["peak_gflops"])
    if not counted:
        on_vector_unit = counters.has("vector_util") and not counters["matrix_util"] > 0
        peak = machine.peak(cost.matrix if cost else not on_vector_unit)
        return peak or (Peak(roof_name(ANY_PRECISION), profiled) if profiled else None)
    precision, matrix = precision_of(counted) or "", not counted.startswith("vector")
    if profiled and not (machine.device and machine.device.peak(precision, "matrix" if matrix else "vector")):
        return Peak(roof_name(counted if counted in PEAK_KINDS else precision), profiled)
    return compute_roof(machine.device, machine.dtypes._replace(precisions=(precision,), ieee=True), matrix)


def _why_absent(counters: Counters, gflops: float | None, modelled: bool) -> Message:
    if gflops:
        return Message("roofs.no_bytes" if modelled else "roofs.no_traffic")
    if counters["flops"] > 0:
        return Message("roofs.no_time")
    return Message("roofs.no_work" if counters["flops"] == 0 else "roofs.no_flops")


def _rate(amount: float, time_us: float | None) -> float | None:
    """In billions a second."""
    return _positive(amount / time_us / 1e3) if time_us else None


def _positive(value: float) -> float | None:
    return value if 1e-30 < value < 1e30 else None

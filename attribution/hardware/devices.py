"""Which device the files were measured on, and which measured peaks are its own."""

from collections.abc import Iterable, Sequence

import msgspec

from attribution.records.ceilings import Ceilings
from attribution.records.errors import InputError
from attribution.records.messages import Message, say
from hwmodel.devices import ANY_PRECISION, PRECISIONS, Device, find_device, surely_differ, surely_same
from hwmodel.roofline import roof_name

_AS_FAST_AS = {"bf16": "fp16", "int8": "fp8"}


def refuse_other_device(stated: str | None, logged: Iterable[object], files: str) -> None:
    """`logged` are the devices of the files. Among several, the stated one may pick its own."""
    names = sorted({str(name or "") for name in logged})
    if stated and names and all(name and surely_differ(stated, name) for name in names):
        raise InputError(Message("device.other_logged", files=files, logged=names, stated=stated))


def refuse_other_peaks(ceilings: Sequence[Ceilings], logged: Iterable[object], team: Sequence[Device] = ()) -> None:
    """Each file of peaks must be of one of these devices."""
    names = sorted({str(name or "") for name in logged})
    for measured in ceilings:
        if names and not any(_is_of(measured, name, team) for name in names):
            raise other_peaks(measured, names)


def other_peaks(measured: Ceilings, names: list[str]) -> InputError:
    on = measured.device or measured.maker
    return InputError(Message("device.other_measured", file=measured.source, measured=on, devices=names))


def _is_of(measured: Ceilings, name: str | None, team: Sequence[Device]) -> bool:
    if name and measured.device:
        return surely_same(name, measured.device, team)
    return not (name and measured.maker and surely_differ(name, measured.maker))


def choose_device(name: str | None, team: Sequence[Device], ceilings: Sequence[Ceilings]) -> Device | None:
    """Peaks measured on this device replace its datasheet's. Those that name another device are passed over."""
    device = find_device(name, team)
    for measured in ceilings:
        if _is_of(measured, name, team):
            known = device or find_device(measured.device, team)
            return with_peaks(known or Device(name or measured.device or measured.source), measured)
    return device


def with_peaks(device: Device, measured: Ceilings) -> Device:
    """What the file did not measure stays as it was."""
    roofs, gflops = measured.roofs, _measured_gflops(device, measured)
    replaces_all = ANY_PRECISION in gflops and len(device.gflops) < 2
    kept = {} if replaces_all else {name: peak for name, peak in device.gflops.items() if name not in gflops}
    levels = {"DRAM" if name == roofs.main_memory else name.upper(): peak for name, peak in roofs.gb_per_s.items()}
    source = say("device.measured_in", file=measured.source, peaks=_named(gflops, levels))  # people may edit it
    return msgspec.structs.replace(
        device,
        gflops=kept | gflops,
        gb_per_s=device.gb_per_s | levels,
        cores=device.cores or measured.cores,
        basis="partly measured" if kept and device.basis != "measured" else "measured",
        source="; ".join(filter(None, [source, device.source]))[:2000],
    )


def _measured_gflops(device: Device, measured: Ceilings) -> dict[str, float]:
    peaks = measured.roofs.gflops
    keys = {name: name.lower().replace(" ", "_") for name in peaks}
    gflops = {key: peaks[name] for name, key in keys.items() if key in PRECISIONS}
    if measured.vector_only and device.matrix_tile and "fp16" in gflops:
        gflops["vector_fp16"] = gflops.pop("fp16")
    if measured.format == "rocprof-roofline":  # on MI300 it finds these half as fast, and real kernels outrun that
        gflops |= {key: max(gflops[key], gflops.get(peer, 0)) for key, peer in _AS_FAST_AS.items() if key in gflops}
    # Roofs that are named after instructions do not say which precision they ran.
    return {ANY_PRECISION: max(peaks.values())} if peaks and not gflops else gflops


def _named(gflops: dict[str, float], levels: dict[str, float]) -> str:
    return ", ".join([*map(roof_name, gflops), *levels])

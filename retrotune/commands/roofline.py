"""`roofline`: place kernels on a roofline, and say what bounds them."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from attribution.hardware.devices import refuse_other_device, refuse_other_peaks
from attribution.hardware.kernels import PlacedKernel, kernel, kernels_of
from attribution.hardware.why import Why
from attribution.readers.counters.parts import join_parts
from attribution.readers.files import Records, read_records
from attribution.readers.options import ReadOptions
from attribution.records.ceilings import Ceilings
from attribution.records.errors import InputError
from attribution.records.messages import Message, Text, paragraph, peak_label, say
from attribution.records.profile import Profile
from attribution.records.roofline import Point, Roofs
from attribution.records.trials import Trials
from attribution.retrospective.options import LogKeywords, RunOptions, options_in
from attribution.text.figures import number, rate
from attribution.text.strings import LONGEST_NAME, clipped, printable
from hwmodel.devices import find_device, settled_name, similar_devices
from retrotune.commands.options import add_options, stated_in
from retrotune.commands.output import add_json_option, print_json

MOST_PRINTED, TAIL = 20, 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=say("help.roofline_files"))
    add_json_option(parser)
    add_options(parser, ["baseline", *options_in(LogKeywords)])


def run(args: argparse.Namespace) -> int:
    stated, read = stated_in(args), partial(read_records, list(map(Path, args.files)))
    options, named = stated.read, read(stated.read)
    records = [record for _, record in join_parts(named)]
    ceilings = [record for record in records if isinstance(record, Ceilings)]
    profiles = [record for record in records if isinstance(record, Profile)]
    logs = [record for record in records if isinstance(record, Trials)]
    if not (ceilings or profiles or logs):
        raise InputError(Message("placed.nothing", files=args.files))
    _check_devices(options.device, profiles, ceilings)
    kernels = [kernel(held.source, point) for held in ceilings for point in held.points]
    kernels += [each for profile in profiles for each in kernels_of(profile, options, ceilings)]
    kernels += _tuned(named, read, stated) if logs else []
    roofs = [held.roofs for held in ceilings]
    notes = [note for record in records if isinstance(record, Ceilings | Profile) for note in record.notes]
    if args.json:
        findings = [finding for each in kernels for finding in each.findings]
        print_json({"points": list(map(_as_json, kernels)), "roofs": roofs, "findings": findings, "notes": notes})
    else:
        print("\n".join(map(printable, [*map(_roofs_text, roofs), *_kernel_lines(kernels), *map(str, notes)])))
    return 0


def _check_devices(stated: str | None, profiles: list[Profile], ceilings: list[Ceilings]) -> None:
    if stated and not ceilings and not find_device(stated):
        similar = [device.name for device in similar_devices(stated)]
        raise InputError(Message("device.several" if similar else "device.unknown", name=stated, similar=similar))
    for profile in profiles:
        refuse_other_device(stated, [profile.device], profile.source)
    refuse_other_peaks(ceilings, [settled_name(stated, profile.device) for profile in profiles])


def _tuned(records: Records, reread: Callable[[ReadOptions], Records], stated: RunOptions) -> list[PlacedKernel]:
    """The baseline and the best of each workload."""
    from attribution.retrospective.build import report_of
    from attribution.retrospective.tuning import load_run

    run = load_run(records, reread, stated)
    kernels = [
        PlacedKernel(detail.label, _labelled(point, detail.label, detail.why), verdict, findings)
        for detail in report_of(run).workloads
        for point, verdict, findings in (
            (detail.why.baseline_point, detail.why.before, []),
            (detail.why.best_point, detail.why.after, detail.why.findings),
        )
        if point
    ]
    if not kernels:
        raise InputError(Message("placed.no_work", files=run.files))
    return kernels


def _labelled(point: Point, workload: str, why: Why) -> Point:
    note = paragraph([point.note, *why.notes, why.how_to_answer]) or None
    return replace(point, label=Message("roofs.of_workload", workload=workload, point=point.label), note=note)


def _as_json(each: PlacedKernel) -> dict[str, Any]:
    return asdict(each.point) | {"source": each.source, "verdict": each.verdict}


def _roofs_text(roofs: Roofs) -> str:
    compute = [f"{peak_label(name)} {rate(peak)}" for name, peak in roofs.gflops.items()]
    memory = [f"{name} {rate(peak, 'GB/s')}" for name, peak in roofs.gb_per_s.items()]
    return say("placed.peaks", source=roofs.source, peaks=compute + memory)


def _kernel_lines(kernels: list[PlacedKernel]) -> Iterator[str]:
    for each in kernels[:MOST_PRINTED]:
        point = each.point
        label = _short_label(str(point.label))
        yield say("placed.timed", label=label, time=point.time_us) if point.time_us else label
        lines: list[Text | None] = [_place_text(point), point.note]
        lines += [f"{level.name}: {number(level.intensity)} FLOP/byte" for level in point.caches]
        if each.verdict:
            lines += [paragraph([each.verdict.summary, each.verdict.evidence]), each.verdict.headroom]
        yield from (f"  {line}" for line in [*lines, *(finding.text for finding in each.findings)] if line)
    if len(kernels) > MOST_PRINTED:
        yield say("placed.more", count=len(kernels) - MOST_PRINTED)


def _short_label(label: str) -> str:
    """The end is kept: it holds the shapes, or says which side this is."""
    return label if len(label) <= LONGEST_NAME + TAIL else clipped(label) + label[-TAIL:]


def _place_text(point: Point) -> str | None:
    if not (point.gflops and point.intensity):
        return rate(point.gflops) if point.gflops else None
    place = {"rate": point.gflops, "intensity": point.intensity, "basis": Message(f"basis.{point.basis}")}
    if not (point.attainable_gflops and point.share_of_roof):
        return say("placed.no_peak", **place)
    return say(f"placed.under_{point.bound}", **place, share=point.share_of_roof, limit=point.attainable_gflops)

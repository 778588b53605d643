"""`peaks`: measure this CPU's compute and memory roofs."""

import argparse
import json
from pathlib import Path

from attribution.records.errors import InputError
from attribution.records.messages import Message, say
from hwmodel.cpu_peaks import measure, usable_threads
from retrotune.commands.output import add_json_option, print_json, write_file

SECONDS_A_ROOF = 2.0
BUSY_MACHINE = 0.8  # with less of the threads' time than this, something else was running


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, metavar="N", help=say("peaks.threads_help"))
    parser.add_argument("--out", type=Path, metavar="JSON", help=say("peaks.out_help"))
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    threads = usable_threads() if args.threads is None else args.threads
    if not 1 <= threads <= usable_threads():
        raise InputError(Message("peaks.threads", most=usable_threads()))
    peaks = measure(threads, SECONDS_A_ROOF)
    is_busy = peaks.cpu_share < BUSY_MACHINE
    if is_busy and threads > 1:  # one thread's best run falls between two interruptions, but a team waits for each
        raise InputError(Message("peaks.too_busy", share=peaks.cpu_share))
    fields = {"device": peaks.device, "threads": threads, "copy_GB_per_s": round(peaks.gb_per_s, 2)}
    fields |= {f"matmul_{dtype}_TFLOP_per_s": round(rate / 1000, 6) for dtype, rate in peaks.gflops.items()}
    notes = [Message("peaks.busy", share=peaks.cpu_share)] if is_busy else []
    if args.out:
        write_file(args.out, json.dumps(fields, indent=2) + "\n")
    if args.json:
        print_json(fields | {"notes": notes})
    else:
        found = Message("peaks.found", device=peaks.device, count=threads, memory=peaks.gb_per_s, **peaks.gflops)
        print(found, *notes, Message("peaks.use" if args.out else "peaks.save", file=str(args.out)), sep="\n")
    return 0

"""Time per layer of one inference: trtexec and OpenVINO's benchmark_app."""

import re
from collections import Counter

import msgspec

from attribution.readers.options import ReadOptions
from attribution.readers.parsing.delimited import find_header, read_dicts
from attribution.readers.parsing.json_text import decode_as
from attribution.readers.source import Source
from attribution.readers.timelines.rows import LaunchRow, amount, profile_of
from attribution.records.messages import Message
from attribution.records.profile import Profile
from attribution.records.units import US_PER_MS, conversion, split_unit

REFORMAT = "Reformatting CopyNode"
UNESCAPED_NAME = re.compile(r'(?<="name" : )"(.*)"(?=, "timeMs")')


class _Layer(msgspec.Struct, rename="camel"):
    name: str | None = None
    average_ms: float = 0  # the first entry holds only the count of runs


def read_trtexec(source: Source, options: ReadOptions) -> Profile:
    escaped = UNESCAPED_NAME.sub(lambda name: msgspec.json.encode(name[1]).decode(), source.text)
    rows = [
        # Copies between layouts come and go from build to build, so they are compared as one operator.
        LaunchRow(name, layer.average_ms * US_PER_MS, operator=REFORMAT if name.startswith(REFORMAT) else None)
        for layer in decode_as(source, escaped.encode(), list[_Layer])
        if (name := layer.name or ("unnamed" if layer.average_ms else ""))
    ]
    note = Message("read.layer_times")
    return profile_of(source, "trtexec", rows, iterations=1, notes=[note])


def read_openvino(source: Source, options: ReadOptions) -> Profile:
    header = find_header(source, ("layerName", "execStatus"))
    time = next((name for name in header.names if name.casefold().startswith("realtime")), None) if header else None
    if time is None:
        raise source.error(Message("profile.no_real_time"))
    scale = conversion(split_unit(time)[1], "us") or US_PER_MS
    rows = [
        LaunchRow(
            row["layerName"],
            amount(source, row[time], None, row["layerName"]) * scale,
            1,
            row.get("layerType"),
        )
        for row in read_dicts(source, ("layerName", "execStatus", time), ["layerType"])
        if row["execStatus"].upper().removeprefix("STATUS.") == "EXECUTED"
    ]
    # The detailed report lists every layer once per inference request.
    requests = min(Counter(row.name for row in rows).values(), default=1)
    return profile_of(source, "openvino", rows, iterations=requests)

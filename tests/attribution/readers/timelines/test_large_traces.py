"""A trace reads the same in pieces, from any archive, and as odd machines write it."""

import gzip
import json
import re

import pytest

from attribution.readers import limits, unpack
from attribution.readers.limits import OverLimit
from attribution.readers.options import ReadOptions
from attribution.readers.registry import read
from attribution.readers.source import Source
from attribution.readers.timelines import trace_events
from attribution.records.errors import InputError
from attribution.records.profile_store import encode_profile
from tests.attribution.readers.test_unpack import tarred, zipped
from tests.traces import Model

TRACE = json.loads(Model(1).cluster([1, 1])[1])


def profile_of(text):
    return read(Source("trace", text if isinstance(text, bytes) else text.encode()), ReadOptions())


def with_args(args):
    return TRACE | {"traceEvents": [event | {"args": event["args"] | args} for event in TRACE["traceEvents"]]}


@pytest.fixture(params=[90, 700, 10**6])
def in_pieces(request, monkeypatch):
    expected = encode_profile(profile_of(json.dumps(TRACE)))
    monkeypatch.setattr(trace_events, "HEAD_BYTES", 40)
    monkeypatch.setattr(trace_events, "PIECE_BYTES", request.param)
    return lambda text: encode_profile(profile_of(text)) == expected


def test_neither_the_layout_nor_what_looks_like_an_event_changes_a_trace(in_pieces):
    misleading = with_args({"stack": [{"name": 1}, {"name": 2}], "text": '}, {"ph"]]', "share": float("nan")})
    assert in_pieces(json.dumps(TRACE, indent=2))
    assert in_pieces(json.dumps(misleading | {"frames": [{"name": 1}] * 99}))
    assert in_pieces(json.dumps(TRACE).encode("utf-16"))


def test_decimal_commas_are_read(in_pieces):
    assert in_pieces(re.sub(r"(\d)\.(\d)", r"\1,\2", json.dumps(with_args({"warps per SM": 10.25}))))


def test_a_comma_that_could_part_thousands_is_named(in_pieces):
    with pytest.raises(InputError, match="'dur' is 1,250, where the comma may be a decimal mark"):
        in_pieces(json.dumps(TRACE).replace('"dur": 8', '"dur": 1,250'))


def test_a_trace_that_is_broken_in_the_middle_is_refused(in_pieces):
    text = json.dumps(TRACE)
    with pytest.raises(InputError, match="broken"):
        in_pieces(text[:3000] + '"' + text[3000:])


def test_nesting_is_refused_from_the_first_level_past_the_limit(in_pieces):
    def nested(levels):
        return json.loads("[" * levels + '"]]"' + "]" * levels)

    def trace(depth):
        return json.dumps(TRACE).replace('"args": {}', f'"args": {json.dumps({"x": nested(depth - 4)})}', 1)

    def log(depth):
        return json.dumps([{"tile": tile, "time_ms": 1 / tile, "x": nested(depth - 2)} for tile in (1, 2)])

    assert in_pieces(trace(64))
    assert len(profile_of(log(64))) == 2
    for text in (trace(65), log(65), log(66)[1:-1].replace("}, {", "}\n{")):
        with pytest.raises(OverLimit, match="64 levels"):
            profile_of(text)


@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, lambda data: zipped({"t": data}), lambda data: tarred({"t": gzip.compress(data)})]
)
def test_a_large_trace_is_never_held_whole_and_a_large_log_is_refused_unread(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(unpack, "LARGE_BYTES", 100)
    monkeypatch.setattr(limits, "TEXT_BYTES", 1000)
    (tmp_path / "trace").write_bytes(pack(json.dumps(TRACE).encode()))
    (tmp_path / "words").write_bytes(pack(b"tile,time_ms\n" + b"16,1.5\n" * 500))
    trace, log = unpack.sources_from(tmp_path)
    assert read(trace, ReadOptions()).iteration_us == profile_of(json.dumps(TRACE)).iteration_us
    with pytest.raises(OverLimit):
        read(log, ReadOptions())
    assert "data" not in vars(trace) | vars(log)


def test_a_collective_on_the_cpu_counts_while_no_operator_runs():
    spans = [("cpu_op", "aten::mm", 1, 0, 30), ("cpu_op", "aten::add", 1, 50, 10)]
    spans += [("user_annotation", "gloo:all_reduce", 2, 20, 50), ("user_annotation", "gloo:all_reduce", 3, 65, 25)]
    events = [dict(zip(("cat", "name", "tid", "ts", "dur"), span, strict=True)) for span in spans]
    profile = profile_of(json.dumps({"traceEvents": events}))
    assert profile.time_us[profile.communication].tolist() == [30, 20]

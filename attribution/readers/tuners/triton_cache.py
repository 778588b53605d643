"""Triton's `<kernel>.autotune.json`, and the caches of triton-dejavu."""

import re
from pathlib import PurePosixPath
from typing import Any

import msgspec
import numpy as np

from attribution.readers.options import ReadOptions
from attribution.readers.parsing.cells import typed
from attribution.readers.source import Source
from attribution.readers.tuners.build import build, build_winners
from attribution.readers.tuners.documents import document, entries
from attribution.readers.tuners.fields import assignments, described
from attribution.readers.tuners.triton_keys import key_values, split_key
from attribution.records.messages import Message
from attribution.records.trials import Provenance, Trials
from attribution.records.units import US_PER_MS
from attribution.records.values import Config

KERNEL = re.compile(r"(\w+).*\.autotune")  # copies get endings such as "-1" or " (2)"
Timing = list[float | None] | float | None  # the median, then the 20% and 80% quantiles: not repeats


class TritonCache(msgspec.Struct):
    key: list[Any]
    configs_timings: list[Any]


class DejavuCache(msgspec.Struct):
    signature: str
    evaluated_configs: int
    keys: list[str] = []
    cache: dict[str, str] = {}
    timings: dict[str, Any] = {}


def read_cache(source: Source, options: ReadOptions) -> Trials:
    cache, notes = document(source, TritonCache)
    pairs = entries(source, cache.configs_timings, tuple[dict[str, Any], Timing], notes)
    named = KERNEL.match(PurePosixPath(source.name).name)
    kernel = named[1] if named else None
    key = split_key(kernel, cache.key, options)
    return build(
        source,
        options,
        Provenance("triton-cache", unit="ms", notes=[*notes, *filter(None, [key.note])]),
        time_us=[_median_us(timing) for _, timing in pairs],
        params=[_flat(config) for config, _ in pairs],
        shape=described([0] * len(pairs), lambda _: key.shape),
        operator=kernel,
        dtype=key.dtype,
    )


def read_dejavu(source: Source, options: ReadOptions) -> Trials:
    cache, notes = document(source, DejavuCache)
    kernel = cache.signature.rstrip(")").rpartition(":")[2]
    keys = [split_key(kernel, key_values(text), options, cache.keys) for text in cache.cache]
    notes.append(Message("read.dejavu_winners", count=cache.evaluated_configs))
    return build_winners(
        source,
        options,
        Provenance("triton-dejavu", unit="ms", notes=notes),
        time_us=[_median_us(cache.timings.get(text)) for text in cache.cache],
        params=described(cache.cache.values(), lambda text: assignments(text, ": ")),
        shape=[key.shape for key in keys],
        operator=kernel,
        dtype=[key.dtype for key in keys],
    )


def _median_us(timing: Any) -> float:
    if isinstance(timing, dict):  # early triton-dejavu
        timing = timing.get("values")
    median = timing[0] if isinstance(timing, list) and timing else timing
    median = typed(median) if isinstance(median, str) else median
    return median * US_PER_MS if type(median) in (int, float) else np.nan


def _flat(config: dict[str, Any]) -> Config:
    kwargs = config.pop("kwargs", None)
    config.pop("pre_hook", None)
    config.pop("ir_override", None)
    return kwargs | config if isinstance(kwargs, dict) else config

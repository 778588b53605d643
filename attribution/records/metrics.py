"""One name and unit for each reading of a model, however a table or a target spells it."""

import re
from typing import NamedTuple

US_PER = {"s": 1e6, "sec": 1e6, "seconds": 1e6, "ms": 1e3, "msec": 1e3, "us": 1.0, "usec": 1.0, "ns": 1e-3}
LATENCY = "latency_ms"


class Metric(NamedTuple):
    label: str
    unit: str
    words: str  # a pattern for a spelling's words, less its unit
    scales: dict[str, float]  # from the units that people write; "" where a bare name needs none


_TIMES = {unit: scale / 1e3 for unit, scale in US_PER.items()}
_POWERS = {"": 1, "w": 1, "watts": 1, "mw": 1e-3, "kw": 1e3}
_SIZES = {"mb": 1, "mib": 1, "gb": 1024, "gib": 1024, "kb": 1 / 1024, "bytes": 2**-20}
_TYPICAL = r"((avg|average|mean|median|p50|e2e|end to end|inference|step|total|model) )*"
_LATENCY_ZH = r"(平均|推理|端到端|总|单步|单次|整网|模型)*(时延|延迟|延时|耗时|时间)"
_SPELT_UNITS = {"milliseconds": "ms", "microseconds": "us", "毫秒": "ms", "微秒": "us", "秒": "s", "瓦": "w"}
_PER_ITERATION = re.compile(r"(/|[ _]per[ _])\s*(it|iter|iteration|step|batch|inference|frame)(?![a-z])")
_MEMORY = r"((peak|max|gpu|device) )*(memory|mem|vram)( peak| usage)?|(峰值)?(内存|显存)(占用|峰值)?"
METRICS = {
    LATENCY: Metric(
        "Latency",
        "ms",
        rf"{_TYPICAL}(latency|time|duration|runtime|{_LATENCY_ZH})?( ?(avg|mean|median|p50))?",
        _TIMES,
    ),
    "kernel_ms": Metric("Kernel time", "ms", r"kernel( time)?", _TIMES),
    "power_w": Metric("Power", "W", rf"{_TYPICAL}(power( draw)?|(平均)?功耗)", _POWERS),
    "peak_power_w": Metric("Peak power", "W", r"(peak|max) power", _POWERS),
    "memory_mb": Metric(
        "Peak memory",
        "MB",
        _MEMORY,
        _SIZES,
    ),
    "cosine": Metric("Cosine", "", r"cos(ine)?( sim(ilarity)?)?|余弦(相似度)?", {"": 1}),
    "accuracy": Metric("Accuracy", "", r"acc(uracy)?|精度", {"": 1}),
    "fps": Metric("Throughput", "FPS", r"(throughput )?fps|帧率", {"": 1}),
    "launches": Metric("Launches", "", r"launches", {"": 1}),
    "fusions": Metric("Graph passes applied", "", r"fusions", {"": 1}),
}
_UNITS = {unit for metric in METRICS.values() for unit in metric.scales}


def split_unit(spelling: str) -> tuple[str, str]:
    """ "Latency (ms)" is ("latency", "ms"); the unit is empty where none is written."""
    plain = _PER_ITERATION.sub("", spelling.casefold().replace("μ", "u"))
    words = [_SPELT_UNITS.get(word, word) for word in re.findall(r"[a-z0-9]+|[^\W_a-z0-9]+", plain)]
    return (" ".join(words[:-1]), words[-1]) if words and words[-1] in _UNITS else (" ".join(words), "")


def metric_of(spelling: str) -> tuple[str, float | None]:
    """The reading's name, and the factor to its unit: None where the spelling lacks a unit that it needs."""
    words, unit = split_unit(spelling)
    for name, metric in METRICS.items():
        if (words or unit) and re.fullmatch(metric.words, words) and (unit in metric.scales or not unit):
            return name, metric.scales.get(unit)
    return "_".join([*words.split(), *unit.split()]), 1


def describe(name: str) -> Metric:
    return METRICS.get(name) or Metric(name.replace("_", " "), "", "", {})

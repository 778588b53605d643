"""Which PyTorch operator launched each kernel, and on what shapes."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
import numpy as np

from attribution.readers.timelines.trace_columns import APART, Events
from attribution.readers.timelines.trace_events import NONE, Spans

# These enclose operators without being one.
WRAPPER = re.compile(
    r"autograd::engine|torch::autograd::(?!CppNode)|Torch-Compiled|TorchDynamo|Compiled(Function|Fx)|ProfilerStep|## "
    r"|record_param_comms|CheckpointFunction|Optimizer\.|.*\.forward$|forward$|backward$"
)
LIBRARY_OPERATOR = re.compile(r"\w+::[\w.]+$")
CONVOLUTION = re.compile(r"aten::(conv[123]d|_?convolution)$")
NOT_TENSORS = ("", "Scalar", "ScalarList", "GenericList")


class _Call(NamedTuple):
    operator: str | None = None
    shapes: str | None = None
    dtypes: str | None = None
    output_shapes: str | None = None


def of_launches(operators: Events, launches: Spans, whole: bool = False, unowned: int = 0) -> dict[str, Any]:
    """Profile fields, with `unowned` more rows. The outermost library operator counts, as the model's author called it.

    With `whole`, a launch belongs only to an operator that is at least as long: it is then an operator itself.
    """
    rank, spans = operators.by_name(_rank, np.int8), operators.spans
    owners = np.full(len(launches) + unowned, NONE)
    for level in (1, 2):
        rows = np.append(np.flatnonzero(rank == level), NONE)
        found = rows[spans.take(rows[:-1]).around(launches, outermost=level == 2)]
        fits = found != NONE
        if whole:
            fits &= spans.duration[found] >= launches.duration
        owners[np.flatnonzero(fits)] = found[fits]
    codes = np.append(operators.codes, len(operators.labels))[owners]
    calls = np.full((len(operators.labels) + 1, len(_Call._fields)), None)
    for code in np.flatnonzero(np.bincount(codes)[: len(operators.labels)]).tolist():
        calls[code] = _call(*operators.labels[code])
    names, shapes, dtypes, outputs = (column[codes].tolist() for column in calls.T)
    return {"operators": names, "operator_calls": owners, "shapes": shapes, "dtypes": dtypes, "output_shapes": outputs}


@lru_cache(maxsize=8192)
def _rank(name: str) -> int:
    return 0 if WRAPPER.match(name) else 2 if LIBRARY_OPERATOR.match(name) else 1


def _call(name: str, inputs: bytes) -> _Call:
    try:
        dims, old_dims, types, values = msgspec.json.decode(b"[%b]" % inputs.replace(APART, b","), type=list[list])
    except ValueError:  # shapes are an extra: the kernel's time stands without them
        return _Call(name)
    dims = dims or old_dims
    tensors = [
        (sizes, str(dtype))
        for sizes, dtype in zip(dims, types or ["?"] * len(dims), strict=False)
        if dtype not in NOT_TENSORS and sizes and isinstance(sizes, list) and all(type(n) is int for n in sizes)
    ]
    if not tensors:
        return _Call(name)
    shapes, output = [sizes for sizes, _ in tensors], None
    if CONVOLUTION.match(name):
        output = _convolved(shapes, [str(value) for value in values])
    dtypes = ";".join(dtype for _, dtype in tensors) if types else None
    return _Call(name, ";".join(map(_text, shapes)), dtypes, _text(output) if output else None)


def _convolved(shapes: list[list[int]], values: list[str]) -> list[int] | None:
    """Traces record no outputs, and a convolution's work depends on its stride."""
    settings = [[int(n) for n in re.findall(r"\d+", value)] for value in values[3:6]]
    if len(shapes) < 2 or len(settings) < 3 or not all(settings) or 0 in settings[0] or values[6:7] == ["True"]:
        return None
    image, kernel = shapes[:2]
    strides, paddings, dilations = (setting * len(image) for setting in settings)
    sides = zip(image[2:], kernel[2:], strides, paddings, dilations, strict=False)
    return [image[0], kernel[0], *((n + 2 * pad - gap * (k - 1) - 1) // step + 1 for n, k, step, pad, gap in sides)]


def _text(sizes: list[int]) -> str:
    return ",".join(map(str, sizes))

"""The cost of a launch from what a profiler records of it: the operator's name and its tensors' sizes."""

import math
import re

from hwmodel.operators import NORMALISATION_FLOPS, Cost, kind_of

Tensor = list[int]


def cost_of_tensors(operator: str, inputs: str, outputs: str | None, element_bytes: float) -> Cost | None:
    """Sizes are written "32,64;64,128". None where they do not settle the work, as with attention's mask."""
    kind, read, written = kind_of(operator, {}), _tensors(inputs), _tensors(outputs or "")
    if not read or kind in (None, "attention"):
        return None
    if kind == "matmul":
        flops, result = _matmul(operator, read, written)
    elif kind == "conv2d":
        flops, result = _conv(read, written)
    else:
        largest = max(map(math.prod, read))
        flops = largest * (NORMALISATION_FLOPS if kind == "normalisation" else 1)
        result = sum(map(math.prod, written)) or largest
    elements = sum(map(math.prod, read)) + result
    return Cost(flops, elements * element_bytes, kind in ("matmul", "conv2d")) if flops else None


def _tensors(sizes: str) -> list[Tensor]:
    tensors = [[int(size) for size in re.findall(r"\d{1,12}", tensor)[:8]] for tensor in sizes.split(";")]
    return [tensor for tensor in tensors if tensor and all(tensor)]


def _matmul(operator: str, read: list[Tensor], written: list[Tensor]) -> tuple[float, float]:
    matrices = [tensor for tensor in (read[1:] if re.search("add_?b?mm", operator) else read) if len(tensor) >= 2]
    if len(matrices) < 2:
        return 0, 0
    left, right = matrices[:2]
    if written:
        result = written[0]
        # Transposes are not recorded, and tiled layouts hide the sides: the result's must be found in the inputs.
        fits = len(result) >= 2 and result[-1] in right[-2:] and (result[-2] in left[-2:] or len(right) == 2)
        tiled = len(right) > 3 and right[-2] == 16
        return (2 * math.prod(left) * result[-1], math.prod(result)) if fits and not tiled else (0, 0)
    depth, columns = right[-2:][:: -1 if "linear" in operator.lower() else 1]
    return (2 * math.prod(left) * columns, math.prod(left[:-1]) * columns) if depth == left[-1] else (0, 0)


def _conv(read: list[Tensor], written: list[Tensor]) -> tuple[float, float]:
    """The stride is not recorded, so this needs the result's size. Only layouts whose channels can be told count."""
    if len(read) < 2 or not written or len(written[0]) not in (4, 5):
        return 0, 0
    result, filters = written[0], read[1]
    channels = result[1] * result[4] if len(result) == 5 else result[1]  # NC1HWC0 or NCHW
    if len(result) == 4 and filters[0] != channels:
        return 0, 0
    return 2 * math.prod(result) * math.prod(filters) / channels, math.prod(result)

"""The cost of a launch from what a profiler records of it: the operator's name, and its tensors' sizes and types."""

import math
import re
from itertools import zip_longest
from typing import NamedTuple

from hwmodel.dtypes import QUANTISED, Widths, element_bytes
from hwmodel.operators import ON_VECTOR_UNIT, Cost, kind_of
from hwmodel.work import NORMALISATION_FLOPS, Gemm, experts_reached

Sides = list[int]
_ANY_WIDTHS = Widths(1, 1, 1)
FRACTAL = 16  # the side of a block in Ascend's tiled layouts


class Tensor(NamedTuple):
    sides: Sides
    width: float  # bytes per element

    @property
    def size(self) -> float:
        return math.prod(self.sides) * self.width


class _Traffic(NamedTuple):
    flops: float
    read_bytes: float
    result: float  # elements


def cost_of_tensors(
    operator: str, inputs: str, outputs: str | None, widths: Widths, types: str | None = None
) -> Cost | None:
    """Sizes are written "32,64;64,128", and `types` likewise, one for each input. `widths` stand in for those.

    None where the tensors do not settle the work, as with attention's mask.
    """
    kind, name = kind_of(operator, {}), operator.lower()
    read = _tensors(inputs, types, widths)
    written = [tensor.sides for tensor in _tensors(outputs or "", None, widths)]
    if not read or kind in (None, "attention", "moe"):
        return None
    traffic: _Traffic | None
    if kind in ON_VECTOR_UNIT:
        traffic = _per_element(read, written, NORMALISATION_FLOPS if kind == "normalisation" else 1)
    elif kind in ("matmul", "grouped_matmul"):
        traffic = _matmul(name, read, written[0] if written else None, kind == "grouped_matmul")
    else:
        traffic = _conv(read, written[0]) if written and len(read) > 1 else None
    if traffic is None:
        return None
    least_bytes = traffic.read_bytes + traffic.result * widths.result
    return Cost(traffic.flops, least_bytes if least_bytes > 0 else None, kind not in ON_VECTOR_UNIT)


def first_sides(inputs: str) -> Sides:
    return next((tensor.sides for tensor in _tensors(inputs, None, _ANY_WIDTHS)), [])


def gemm_of_tensors(operator: str, inputs: str, outputs: str | None) -> Gemm | None:
    """Of a plain matrix product. Weights that a batch shares make it one taller product."""
    name = operator.lower()
    matrices = [tensor.sides for tensor in _matrices(name, _tensors(inputs, None, _ANY_WIDTHS))]
    if kind_of(operator, {}) != "matmul" or len(matrices) < 2:
        return None
    left, right = matrices[:2]
    result = first_sides(outputs or "") or _product_sides(name, left, right, grouped=False)
    depth = _depth(left, result) if result and len(result) >= 2 else None
    if not (result and depth and _holds_weights(right, depth, result[-1])):
        return None
    batch = math.prod(right[:-2])
    return Gemm(math.prod(result[:-1]) / batch, result[-1], depth, batch)


def _tensors(sizes: str, types: str | None, widths: Widths) -> list[Tensor]:
    listed = [[int(size) for size in re.findall(r"\d{1,12}", tensor)[:8]] for tensor in sizes.split(";")]
    own = [element_bytes(dtype) for dtype in types.split(";")] if types else []
    each = own if len(own) == len(listed) else [widths.input] + [widths.weights] * (len(listed) - 1)
    return [Tensor(sides, width) for sides, width in zip(listed, each, strict=True) if sides and all(sides)]


def _broadcast(*shapes: Sides) -> Sides | None:
    axes = [set(sides) - {1} for sides in zip_longest(*map(reversed, shapes), fillvalue=1)][::-1]
    return None if any(len(axis) > 1 for axis in axes) else [max(axis, default=1) for axis in axes]


def _per_element(read: list[Tensor], written: list[Sides], flops: int) -> _Traffic:
    shapes = [tensor.sides for tensor in read]
    spread = _broadcast(*shapes) if flops == 1 else None  # a norm's weights lie along an axis of their own
    elements = math.prod(spread or max(shapes, key=math.prod))
    return _Traffic(flops * elements, sum(tensor.size for tensor in read), sum(map(math.prod, written)) or elements)


def _matrices(name: str, read: list[Tensor]) -> list[Tensor]:
    return [tensor for tensor in (read[1:] if re.search("add_?b?mm", name) else read) if len(tensor.sides) >= 2]


def _matmul(name: str, read: list[Tensor], result: Sides | None, grouped: bool) -> _Traffic | None:
    matrices = _matrices(name, read)
    if not matrices:
        return None
    left, right = matrices[0], matrices[1] if len(matrices) > 1 else None
    result = result or (right and _product_sides(name, left.sides, right.sides, grouped))
    depth = _depth(left.sides, result) if result and len(result) >= 2 else None
    if not (result and depth):
        return None
    if right is None or (name == "gemm" and right.sides == result and depth not in right.sides):
        # ONNX Runtime leaves out the constant weights that it has packed.
        right = Tensor([depth, result[-1]], math.nan if QUANTISED.search(name) else left.width)
    elif not (_holds_weights(right.sides, depth, result[-1]) or QUANTISED.search(name)):
        return None
    weights = right.size
    if grouped and len(left.sides) == 2 and len(right.sides) == 3:
        weights *= experts_reached(right.sides[0], left.sides[0]) / right.sides[0]
    return _Traffic(2 * math.prod(result) * depth, left.size + weights, math.prod(result))


def _product_sides(name: str, left: Sides, right: Sides, grouped: bool) -> Sides | None:
    depth, columns = right[-2:][:: -1 if "linear" in name else 1]
    if grouped and len(right) == 2:  # the groups divide K or N, in a way that only their offsets tell
        return None
    batch = left[:-2] if grouped else _broadcast(left[:-2], right[:-2])
    return [*batch, left[-2], columns] if depth == left[-1] and batch is not None else None


def _depth(left: Sides, result: Sides) -> int | None:
    """Transposes are not recorded: K is the side of the first matrix that the result lacks."""
    if result[-2] == left[-2] or math.prod(result[:-1]) == math.prod(left[:-1]):
        return left[-1]
    return left[-2] if result[-2] == left[-1] else None


def _holds_weights(sides: Sides, depth: int, columns: int) -> bool:
    is_tiled = len(sides) > 3 and sides[-2] == FRACTAL
    return sorted(sides[-2:]) == sorted([depth, columns]) and not is_tiled


def _conv(read: list[Tensor], result: Sides) -> _Traffic | None:
    """The stride is not recorded, so this needs the result's size. Only layouts whose channels can be told count."""
    image, filters = read[:2]
    image_bytes, per_filter = image.size, math.prod(filters.sides[1:])
    if len(result) == len(filters.sides) >= 3 and filters.sides[0] in (result[1], result[-1]):
        # A stride wider than the filter skips part of the image.
        if filters.sides[0] == result[1] and len(image.sides) == len(result):
            reached = math.prod(result) / result[1] * math.prod(filters.sides[2:]) * image.sides[1]
            image_bytes = min(image_bytes, reached * image.width)
        flops = 2.0 * math.prod(result) * per_filter
    elif len(result) == 5 and len(filters.sides) == 4:  # Ascend's NC1HWC0
        flops = 2 * math.prod(result) * math.prod(filters.sides) / (result[1] * result[4])
    else:
        return None
    return _Traffic(flops, image_bytes + filters.size, math.prod(result))

"""One name for a problem, whether a profiler recorded its tensors or a tuner its sizes; else empty."""

from collections.abc import Sequence

from attribution.journey.names import operator_key
from attribution.records.values import Config, Value
from hwmodel.dtypes import QUANTISED, SCHEME
from hwmodel.operators import ON_VECTOR_UNIT, gemm_view, kind_of
from hwmodel.precisions import precisions_in
from hwmodel.tensor_costs import first_sides, gemm_of_tensors
from hwmodel.work import BATCHED, Gemm, is_size


def profiled_problem(operator: str, inputs: str, outputs: str | None, dtypes: str | None) -> str:
    if kind_of(operator, {}) in ON_VECTOR_UNIT:
        return _named(operator_key(operator), first_sides(inputs), (dtypes or "").partition(";")[0])
    return _product(operator, gemm_of_tensors(operator, inputs, outputs), dtypes)


def tuned_problem(operator: str, shape: Config, dtype: str | None) -> str:
    kind = kind_of(operator, shape)
    if kind in ON_VECTOR_UNIT:
        return _named(operator_key(operator), list(shape.values()), dtype)
    gemm = gemm_view(operator, shape) if kind == "matmul" else None
    lacks_batch = gemm and gemm.batch == 1 and BATCHED.search(operator.lower())
    return "" if lacks_batch else _product(operator, gemm, dtype)


def _product(operator: str, gemm: Gemm | None, dtypes: str | None) -> str:
    """Any plain matrix product can stand in for another, whatever its name."""
    is_plain = not (QUANTISED.search(operator.lower()) or SCHEME.search(operator.lower()))
    return _named("matmul", list(gemm), dtypes) if gemm and is_plain else ""


def _named(name: str, sizes: Sequence[Value], dtypes: str | None) -> str:
    precisions = precisions_in(dtypes or "")
    if len(precisions) != 1 or not sizes or not all(map(is_size, sizes)):
        return ""
    return f"{name[:80]} {precisions[0]} {'x'.join(f'{size:.0f}' for size in sizes[:8])}"

"""What an operator has to do on a shape: its FLOPs, and the least bytes that any kernel must move."""

import math
import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Literal, NamedTuple

import msgspec

from hwmodel import work
from hwmodel.dtypes import QUANTISED, SCHEME, Widths
from hwmodel.formulas import evaluate, names_in
from hwmodel.work import Assumption, Gemm, Problem, Shape, UnknownWork, Work

Kind = Literal[
    "matmul", "grouped_matmul", "moe", "conv1d", "conv2d", "conv3d", "attention", "normalisation", "elementwise"
]

KINDS: dict[Kind, str] = {
    "attention": r"attention|attn|sdpa|fmha|(?<![a-z])mha|flex_decoding",
    "conv1d": r"conv(olution)?[_ ]?1d",
    "conv3d": r"conv(olution)?[_ ]?3d",
    "conv2d": r"conv(?!ert|erg)|depthwise",
    "grouped_matmul": r"group(ed)?_?(gemm|matmul|mm|linear)|(gemm|matmul)_?grouped|(?<![a-z])gmm(?![a-z])",
    "moe": r"(?<![a-z])(fused|f)?moe(?![a-z])",
    "matmul": r"matmul|gemm|gemv|(?<![a-z])(add|badd)?b?mm(?![a-z])|(?<![a-z])(linear|dense)",
    "normalisation": r"norm(?!al(?!i))|softmax",
    "elementwise": r"elementwise|pointwise|(?<![a-z])(add|sub|mul|div|relu|gelu|silu|sigmoid|tanh|axpy)(?![a-z])",
}
ON_VECTOR_UNIT = ("normalisation", "elementwise")
ROUTED = ("grouped_matmul", "moe")
# The forward formulas are wrong for these, and no figure is better than a wrong one.
_OTHER_WORK = re.compile(
    r"bwd|backward|backprop|grad|conv_?([123]d)?_?transpose|transposed?_?conv|deconv|winograd|linear_?att"
    r"|sparse(?!.*att)|spmm|spgemm|moe_?(align|sum|gat|rout|permute|top)|(?<![a-z])[cz]gemm|complex|dual_?gemm|strassen"
)
# These have sizes called M, N and K too.
_NO_PRODUCT = re.compile(r"stencil|fft|transpose|scan|sort|reduc|syrk|trsm|trmm|cholesky|copy|pool|jacobi|histogram")
_TOLD_BY_SHAPE: tuple[Kind, ...] = ("conv3d", "conv2d", "attention", "matmul")
_CONV_AXES: dict[str | None, str] = {"conv1d": "w", "conv2d": "hw", "conv3d": "dhw"}
_WORK: dict[str, Callable[[Problem], Work]] = {
    "matmul": work.matmul,
    "grouped_matmul": work.grouped_matmul,
    "moe": work.moe,
    **{str(kind): partial(work.conv, axes=axes) for kind, axes in _CONV_AXES.items()},
    "attention": work.attention,
    "normalisation": work.normalisation,
    "elementwise": work.elementwise,
}
_UNKNOWN = Work(math.nan, math.nan, math.nan, math.nan)


class Cost(NamedTuple):
    flops: float
    least_bytes: float | None  # None where the size of an element is not known
    matrix: bool  # whether the work can run on a matrix unit
    assumed: tuple[Assumption, ...] = ()


class OperatorModel(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a team says about one of its operators."""

    kind: Kind | None = None
    flops: str | None = None  # formulas over the shape's names and element_bytes
    bytes: str | None = None
    tile_names: dict[str, str] = {}  # parameter name -> role in hwmodel.tiles


def kind_of(operator: str | None, shape: Shape) -> Kind | None:
    """From the operator's name or, where it has none that says, from the names of its shape."""
    return _kind((operator or "").lower(), tuple(name for name, value in shape.items() if work.is_size(value)))


def qualifies_work(operator: str) -> bool:
    """Whether a name says more of the work than its kind does, as "bmm" and "attn_bwd" do."""
    patterns = (_OTHER_WORK, work.DEPTHWISE, QUANTISED, SCHEME, r"bmm|batch(ed)?_?(gemm|matmul)|flex|causal|grouped")
    name = operator.lower()
    return any(re.search(one, name) for one in patterns) or bool(_NO_PRODUCT.search(name) and not kind_of(name, {}))


def is_product(kind: Kind | None) -> bool:
    """Whether it multiplies an input by weights."""
    return kind not in (None, "attention", *ON_VECTOR_UNIT)


def gemm_view(operator: str | None, shape: Shape, kind: Kind | None = None) -> Gemm | None:
    """The matrix product that a tiled kernel walks over: a convolution's is its implicit GEMM."""
    kind, problem = kind or kind_of(operator, shape), Problem(operator, shape)
    if kind != "matmul" and kind not in _CONV_AXES:
        return None
    gemm = work.matmul_gemm(problem) if kind == "matmul" else work.conv_gemm(problem, _CONV_AXES[kind])
    is_depthwise = kind != "matmul" and gemm.batch > 1 and gemm.n == 1
    return gemm if 0 < math.prod(gemm) < math.inf and not is_depthwise else None


def cost_of(operator: str | None, shape: Shape, widths: Widths, model: OperatorModel | None = None) -> Cost:
    """Raises UnknownWork with the fact that is missing, or FormulaError where a stated formula fails."""
    model = model or OperatorModel()
    kind = model.kind or kind_of(operator, shape)
    try:
        needs = _WORK[kind](Problem(operator, shape)) if kind and not work.is_backward(shape) else _UNKNOWN
    except UnknownWork:
        if not model.flops:
            raise
        needs = _UNKNOWN
    moved = sum(elements * width for elements, width in zip(needs[1:4], widths, strict=True) if elements)
    flops = _stated(model.flops, shape, widths) if model.flops else needs.flops
    least_bytes = _stated(model.bytes, shape, widths) if model.bytes else moved
    if model.flops and math.isnan(flops):
        raise UnknownWork("dtype")
    if not 0 < flops < math.inf or not (model.bytes or 0 < needs.input < math.inf):
        raise UnknownWork("sizes")
    assumed = () if model.flops else needs.assumed
    return Cost(flops, least_bytes if 0 < least_bytes < math.inf else None, kind not in ON_VECTOR_UNIT, assumed)


def _stated(formula: str, shape: Shape, widths: Widths) -> float:
    if math.isnan(widths.input) and "element_bytes" in names_in(formula):
        return math.nan
    sizes = {name: value for name, value in shape.items() if work.is_size(value)}
    return evaluate(formula, sizes | {"element_bytes": widths.input})


@lru_cache(maxsize=1024)
def _kind(operator: str, size_names: tuple[str, ...]) -> Kind | None:
    if _OTHER_WORK.search(operator):
        return None
    named = next((kind for kind, pattern in KINDS.items() if re.search(pattern, operator)), None)
    problem = Problem(None, dict.fromkeys(size_names, 1))
    if named == "conv2d":
        return "conv3d" if "2d" not in operator and _has_sizes("conv3d", problem) else named
    if named not in (None, "matmul") or (named is None and _NO_PRODUCT.search(operator)):
        return named
    if problem.get(work.EXPERTS) * problem.get("topk") > 0:
        return "moe"
    if problem.get(work.EXPERTS) * math.prod(work.matmul_gemm(problem)) > 0:
        return "grouped_matmul"
    return named or next((kind for kind in _TOLD_BY_SHAPE if _has_sizes(kind, problem)), None)


def _has_sizes(kind: Kind, problem: Problem) -> bool:
    try:
        return math.isfinite(_WORK[kind](problem).flops)
    except UnknownWork:
        return False

"""What an operator has to do on a shape: its FLOPs, and the least bytes that any kernel must move."""

import math
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import msgspec

from hwmodel.formulas import evaluate

Kind = Literal["matmul", "conv2d", "attention", "normalisation", "elementwise"]
Shape = Mapping[str, Any]

KINDS: dict[Kind, str] = {
    "attention": r"attention|attn|sdpa|fmha|(?<![a-z])mha",
    "conv2d": r"conv(?!ert|1d|3d)",
    "matmul": r"matmul|gemm|gemv|(?<![a-z])(add|badd)?b?mm(?![a-z])|(?<![a-z])(linear|dense)",
    "normalisation": r"norm(?!al(?!i))|softmax",
    "elementwise": r"elementwise|pointwise|(?<![a-z])(add|sub|mul|div|relu|gelu|silu|sigmoid|tanh|axpy)(?![a-z])",
}
# The forward formulas are wrong for these, and no figure is better than a wrong one.
_OTHER_WORK = re.compile(r"bwd|backward|backprop|grad|depthwise|conv_?(2d)?_?transpose|sparse|group|moe|winograd")
NORMALISATION_FLOPS = 5  # per element: two for the statistics, three to normalise, scale and shift


class Gemm(NamedTuple):
    m: float
    n: float
    k: float
    batch: float = 1


class Cost(NamedTuple):
    flops: float
    least_bytes: float
    matrix: bool  # whether the work can run on a matrix unit


class OperatorModel(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a team says about one of its operators."""

    kind: Kind | None = None
    flops: str | None = None  # formulas over the shape's names and element_bytes
    bytes: str | None = None
    tile_names: dict[str, str] = {}  # parameter name -> role in hwmodel.tiles


class _Sizes:
    """A shape's numbers, found under any of their usual names."""

    def __init__(self, shape: Shape) -> None:
        self.values = {_plain(name): float(value) for name, value in shape.items() if _is_size(value)}

    def get(self, names: str, default: float = math.nan) -> float:
        for name in names.split():
            if name in self.values:
                return self.values[name]
        return default


def kind_of(operator: str | None, shape: Shape) -> Kind | None:
    """From the operator's name or, where it has none that says, from the names of its shape."""
    return _kind(operator or "", tuple(name for name, value in shape.items() if _is_size(value)))


def gemm_view(operator: str | None, shape: Shape, kind: Kind | None = None) -> Gemm | None:
    """The matrix product that a tiled kernel walks over: a convolution's is its implicit GEMM."""
    view = _GEMMS.get(kind or kind_of(operator, shape) or "")
    gemm = view(_Sizes(shape)) if view else None
    return gemm if gemm and 0 < math.prod(gemm) < math.inf else None


def cost_of(
    operator: str | None, shape: Shape, element_bytes: float, model: OperatorModel | None = None
) -> Cost | None:
    """None where the operator or one of its sizes is unknown. A stated formula may raise FormulaError."""
    kind = (model and model.kind) or kind_of(operator, shape)
    flops, elements = _WORK[kind](_Sizes(shape)) if kind else (math.nan, math.nan)
    least_bytes = elements * element_bytes
    if model:
        values = {name: value for name, value in shape.items() if _is_size(value)} | {"element_bytes": element_bytes}
        flops = evaluate(model.flops, values) if model.flops else flops
        least_bytes = evaluate(model.bytes, values) if model.bytes else least_bytes
    if not (0 < flops < math.inf and 0 < least_bytes < math.inf):
        return None
    return Cost(flops, least_bytes, kind not in ("normalisation", "elementwise"))


@lru_cache(maxsize=1024)
def _kind(operator: str, size_names: tuple[str, ...]) -> Kind | None:
    if _OTHER_WORK.search(operator.lower()):
        return None
    sizes = _Sizes(dict.fromkeys(size_names, 1))
    by_shape: tuple[Kind, ...] = ("conv2d", "attention", "matmul")
    named = (kind for kind, pattern in KINDS.items() if re.search(pattern, operator.lower()))
    return next(named, None) or next((kind for kind in by_shape if math.isfinite(_WORK[kind](sizes)[0])), None)


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _is_size(value: Any) -> bool:
    return isinstance(value, int | float) and 0 <= value < 1e18


def _matmul_gemm(sizes: _Sizes) -> Gemm:
    if "sizei" in sizes.values:  # Tensile: K is the batch and L the sum
        return Gemm(sizes.get("sizei"), sizes.get("sizej"), sizes.get("sizel"), sizes.get("sizek", 1))
    batch = sizes.get("batch b batchcount batchsize", 1)
    return Gemm(sizes.get("m sizem"), sizes.get("n sizen"), sizes.get("k sizek"), batch)


def _matmul(sizes: _Sizes) -> tuple[float, float]:
    m, n, k, batch = _matmul_gemm(sizes)
    return 2 * batch * m * n * k, batch * (m * k + k * n + m * n)


def _conv_gemm(sizes: _Sizes) -> Gemm:
    rows = sizes.get("r kh kernelh kernel kernelsize ksize")
    columns = sizes.get("s kw kernelw", rows)
    height = sizes.get("p oh outh", _conv_output(sizes, "h", "h height", rows))
    width = sizes.get("q ow outw", _conv_output(sizes, "w", "w width", columns))
    channels = sizes.get("c cin ic inchannels channels") / (sizes.get("groups", 1) or 1)
    filters = sizes.get("outchannels cout oc filters k")
    return Gemm(sizes.get("n batch batchsize b", 1) * height * width, filters, channels * rows * columns)


def _conv_output(sizes: _Sizes, axis: str, names: str, kernel: float) -> float:
    """Where the shape gives no padding, it is taken to keep the size."""
    span = sizes.get(f"dilation{axis} dilation", 1) * (kernel - 1)
    padding = sizes.get(f"pad{axis} padding{axis} pad padding", span / 2)
    return (sizes.get(names) + 2 * padding - span - 1) // (sizes.get(f"stride{axis} stride", 1) or 1) + 1


def _conv(sizes: _Sizes) -> tuple[float, float]:
    m, n, k, _ = _conv_gemm(sizes)
    image = sizes.get("c cin ic inchannels channels") * sizes.get("h height") * sizes.get("w width")
    # A stride wider than the filter skips part of the image.
    read = min(sizes.get("n batch batchsize b", 1) * image, m * k * sizes.get("groups", 1))
    return 2 * m * n * k, read + k * n + m * n


def _attention(sizes: _Sizes) -> tuple[float, float]:
    batch, heads = sizes.get("batch batchsize b z", 1), sizes.get("heads numheads nheads qheads hq h", 1)
    queries = sizes.get("seqlenq qlen sq seqlen seq nctx s")
    keys = sizes.get("seqlenk seqlenkv kvlen sk skv", queries)
    depth = sizes.get("headdim headsize dhead d")
    masked = min(queries, keys) ** 2 / 2 if sizes.get("causal iscausal", 0) else 0
    key_heads = sizes.get("kvheads numkvheads hkv hk", heads)
    flops = 4 * batch * heads * (queries * keys - masked) * depth
    return flops, 2 * batch * depth * (heads * queries + key_heads * keys)


def _elements(sizes: _Sizes) -> float:
    whole = sizes.get("numel nelements elements")
    if math.isfinite(whole):
        return whole
    axes = "b batch batchsize m n c h w d rows cols nrows ncols seqlen tokens hidden hiddensize dim size"
    found = [sizes.values[name] for name in axes.split() if name in sizes.values]
    return math.prod(found) if found and len(found) == len(sizes.values) else math.nan


_GEMMS: dict[str, Callable[[_Sizes], Gemm]] = {"matmul": _matmul_gemm, "conv2d": _conv_gemm}
# FLOPs, and elements read or written once.
_WORK: dict[Kind, Callable[[_Sizes], tuple[float, float]]] = {
    "matmul": _matmul,
    "conv2d": _conv,
    "attention": _attention,
    "normalisation": lambda sizes: (NORMALISATION_FLOPS * _elements(sizes), 2 * _elements(sizes)),
    "elementwise": lambda sizes: (_elements(sizes), (sizes.get("inputs", 1) + 1) * _elements(sizes)),
}

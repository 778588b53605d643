"""The arithmetic of each kind of operator, and the elements that any kernel for it must read or write once."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

Shape = Mapping[str, Any]
# What the work depends on, and a log may leave out. All but the last two are names that a shape may hold.
Fact = Literal["batch", "density", "groups", "top_k", "per_group", "weight_bits", "dtype", "sizes"]
Assumption = Literal["no_mask", "unit_stride", "even_routing", "gated_layer"]

NORMALISATION_FLOPS = 5  # per element: two for the statistics, three to normalise, scale and shift
BATCHED = re.compile(r"bmm|batch")
MASKED = re.compile(r"flex|sparse|mask|sliding|window|local|varlen|nsa(?![a-z])|swa(?![a-z])")
DEPTHWISE = re.compile(r"depthwise|dw_?conv|conv(\dd)?_dw")
DIRECTION = re.compile(r"mode|direction|pass|phase|(is)?(bwd|backward)")
_BACKWARD = re.compile(r"(?i)bwd|backward|[dw]grad|bprop")
_BATCH = "batch b batchcount batchsize bs nbatch nbatches numbatch numbatches"
_CONV_GROUPS = "groups g numgroups ngroups group groupcount"
_PER_AXIS = re.compile(r"(?:conv)?(stride|pad|dilation|kernel)(?:s|ding|size|shape)?")
EXPERTS = "experts numexperts nexperts e groups numgroups ngroups groupcount g"
_TOKENS = "tokens numtokens totalm mtotal totaltokens"
_CHANNELS = "c cin ic inchannels channels"
_SIDES = {"d": "d depth", "h": "h height", "w": "w width l length"}
_TAPS = {"d": "t", "h": "r", "w": "s"}  # as cuDNN and CUTLASS name a filter's sides
_OUTPUTS = {"d": "z", "h": "p", "w": "q"}


class UnknownWork(Exception):
    def __init__(self, fact: Fact) -> None:
        super().__init__(fact)
        self.fact = fact


class Gemm(NamedTuple):
    m: float
    n: float
    k: float
    batch: float = 1


class Work(NamedTuple):
    flops: float
    input: float
    weights: float
    result: float
    assumed: tuple[Assumption, ...] = ()


class Problem:
    """An operator's name, and its shape's numbers under any of their usual names."""

    def __init__(self, operator: str | None, shape: Shape) -> None:
        self.name, self.shape = (operator or "").lower(), shape
        self.sizes = {plain(name): float(value) for name, value in shape.items() if is_size(value)}
        for name, value in shape.items():
            if found := _PER_AXIS.fullmatch(plain(name)):
                self.sizes = _per_axis(found[1], value) | self.sizes

    def get(self, names: str, default: float = math.nan) -> float:
        for name in names.split():
            if name in self.sizes:
                return self.sizes[name]
        return default

    def need(self, names: str, fact: Fact) -> float:
        if math.isnan(size := self.get(names)):
            raise UnknownWork(fact)
        return size


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def is_size(value: Any) -> bool:
    return isinstance(value, (int, float)) and 0 <= value < 1e18


def _per_axis(name: str, value: Any) -> dict[str, float]:
    """A convolution's stride=(2, 1) as strideh and stridew. Likewise "3x3", and padding="valid"."""
    text = str(value).lower().replace("valid", "0")
    sizes = list(map(float, re.findall(r"\d+", text))) if re.fullmatch(r"[\d,x ()\[\]]{1,40}", text) else []
    if len(set(sizes)) == 1:
        return {name: sizes[0]}
    return {name + axis: size for axis, size in zip("whd", sizes[::-1], strict=False) if len(sizes) <= 3}


def is_backward(shape: Shape) -> bool:
    """As mode=bwd and is_backward=true say."""
    said = (name if value == 1 else str(value) for name, value in shape.items() if DIRECTION.fullmatch(plain(name)))
    return any(map(_BACKWARD.search, said))


def matmul_gemm(problem: Problem) -> Gemm:
    get = problem.get
    if "sizei" in problem.sizes:  # Tensile: K is the batch and L the sum
        return Gemm(get("sizei"), get("sizej"), get("sizel"), get("sizek", 1))
    return Gemm(get("m sizem"), get("n sizen"), get("k sizek"), get(f"{_BATCH} l", 1))  # CUTLASS: M, N, K, L


def matmul(problem: Problem) -> Work:
    m, n, k, batch = matmul_gemm(problem)
    if BATCHED.search(problem.name) and m * n * k > 0:
        problem.need(f"{_BATCH} l sizei", "batch")
    copies = 1 if problem.get("broadcast broadcastb sharedweights", 0) else batch
    return Work(2 * batch * m * n * k, batch * m * k, copies * k * n, batch * m * n)


def grouped_matmul(problem: Problem) -> Work:
    """One N and K for all groups. Libraries differ on whether M counts one group's rows or all of them."""
    m, n, k, _ = matmul_gemm(problem)
    each, rows = problem.get("mpergroup expectedmpergroup tokensperexpert"), problem.get(_TOKENS)
    if not (n * k > 0 and (m > 0 or each > 0 or rows > 0)):
        raise UnknownWork("sizes")
    groups = problem.need(EXPERTS, "groups")
    if not (each > 0 or rows > 0):
        each, rows = (m, math.nan) if problem.need("pergroup", "per_group") else (math.nan, m)
    if each > 0:
        return Work(2 * groups * each * n * k, groups * each * k, groups * k * n, groups * each * n)
    used, assumed = _experts_used(problem, groups, rows, 1)
    return Work(2 * rows * n * k, rows * k, used * k * n, rows * n, assumed)


def moe(problem: Problem) -> Work:
    """With N and K, one of the experts' products. With a hidden and an intermediate size, the whole layer."""
    tokens, n, k = problem.get(f"{_TOKENS} m batchsize batch"), problem.get("n"), problem.get("k")
    inner = problem.get("intermediate intermediatesize moeintermediatesize interdim ffndim")
    hidden, matrices = problem.get("hidden hiddensize hiddendim modeldim"), 1
    if inner * hidden > 0:
        n, k, matrices = inner, hidden, 3 if problem.get("gated", 1) else 2
    if not tokens * n * k > 0:
        raise UnknownWork("sizes")
    top_k = problem.need("topk expertspertoken numexpertspertok", "top_k")
    used, assumed = _experts_used(problem, problem.need(EXPERTS, "groups"), tokens, top_k)
    assumed += ("gated_layer",) if matrices == 3 else ()
    result = tokens * (n if matrices == 1 else k)
    return Work(2 * matrices * tokens * top_k * n * k, tokens * k, matrices * used * n * k, result, assumed)


def experts_reached(experts: float, tokens: float, top_k: float = 1) -> float:
    """How many get a token, on average, when each token picks its experts at random."""
    return experts * (1 - (1 - min(top_k / experts, 1)) ** tokens) if experts else math.nan


def _experts_used(
    problem: Problem, experts: float, tokens: float, top_k: float
) -> tuple[float, tuple[Assumption, ...]]:
    if (stated := problem.get("activeexperts activegroups")) > 0:
        return stated, ()
    return experts_reached(experts, tokens, top_k), ("even_routing",)


def conv_gemm(problem: Problem, axes: str) -> Gemm:
    """The implicit GEMM, once for each group. `axes` is "w", "hw" or "dhw"."""
    channels, groups = problem.get(_CHANNELS), _conv_groups(problem)
    usual = channels * problem.get("multiplier channelmultiplier", 1) if groups == channels > 1 else math.nan
    taps = [_taps(problem, axis, axes) for axis in axes]
    outputs = math.prod(_conv_output(problem, axis, size) for axis, size in zip(axes, taps, strict=True))
    filters = problem.get("outchannels cout oc filters" + " k" * math.isnan(usual), usual)
    rows = problem.get(f"n {_BATCH}", 1) * outputs
    return Gemm(rows, filters / groups, channels / groups * math.prod(taps), groups)


def conv(problem: Problem, axes: str) -> Work:
    m, n, k, groups = conv_gemm(problem, axes)
    if "group" in problem.name and m * n * k > 0:
        problem.need(_CONV_GROUPS, "groups")
    sides = math.prod(problem.get(_SIDES[axis]) for axis in axes)
    # A stride wider than the filter skips part of the image.
    read = min(problem.get(f"n {_BATCH}", 1) * problem.get(_CHANNELS) * sides, groups * m * k)
    stated = problem.get("stride strideh stridew q ow outw") > 0
    return Work(2 * groups * m * n * k, read, groups * k * n, groups * m * n, () if stated else ("unit_stride",))


def _conv_groups(problem: Problem) -> float:
    return problem.get(_CONV_GROUPS, problem.get(_CHANNELS) if DEPTHWISE.search(problem.name) else 1) or 1


def _taps(problem: Problem, axis: str, axes: str) -> float:
    """A filter's width is its height, unless it is given."""
    usual = problem.get("kernel kernelsize ksize" + " r kh kernelh" * (axis == "w" and len(axes) > 1))
    return problem.get(f"{_TAPS[axis]} k{axis} kernel{axis}", usual)


def _conv_output(problem: Problem, axis: str, taps: float) -> float:
    """Where the shape gives no padding, it is taken to keep the size. A width is treated as the height is."""
    like = "h" if axis == "w" else axis
    span = problem.get(f"dilation{axis} dilation dilation{like}", 1) * (taps - 1)
    padding = problem.get(f"pad{axis} padding{axis} pad pad{like} padding{like}", span / 2)
    stride = problem.get(f"stride{axis} stride stride{like}", 1) or 1
    worked_out = (problem.get(_SIDES[axis]) + 2 * padding - span - 1) // stride + 1
    return problem.get(f"{_OUTPUTS[axis]} o{axis} out{axis}", worked_out)


def scores_gemm(problem: Problem) -> Gemm:
    """Attention's first product, for one head: queries by keys, over the head dimension."""
    queries = problem.get("seqlenq qlen sq seqlen seq nctx s")
    return Gemm(queries, problem.get("seqlenk seqlenkv kvlen sk skv", queries), problem.get("headdim headsize dhead d"))


def attention(problem: Problem) -> Work:
    get = problem.get
    batch, heads = get(f"{_BATCH} z", 1), get("heads numheads nheads qheads numqheads hq h", 1)
    queries, keys, depth, _ = scores_gemm(problem)
    if not queries * keys * depth > 0:
        raise UnknownWork("sizes")
    value_depth, pairs = get("headdimv vheaddim dv", depth), _unmasked_pairs(problem, queries, keys)
    assumed: tuple[Assumption, ...] = ("no_mask",) if pairs is None else ()
    pairs = queries * keys if pairs is None else pairs
    keys_read = batch * get("kvheads numkvheads nkvheads hkv hk", heads) * min(keys, pairs / queries + queries)
    rows, both = batch * heads * queries, depth + value_depth
    return Work(2 * batch * heads * pairs * both, rows * depth, keys_read * both, rows * value_depth, assumed)


def _unmasked_pairs(problem: Problem, queries: float, keys: float) -> float | None:
    """Of a query and a key. None where nothing speaks of a mask."""
    density = problem.get("density maskdensity", 1 - problem.get("sparsity masksparsity"))
    if 0 < density <= 1:
        return density * queries * keys
    if 0 < (window := problem.get("window windowsize slidingwindow")) < keys:
        return min(queries, keys) * window - max(0, window - max(0, keys - queries)) ** 2 / 2
    words = " ".join([problem.name, *(value.lower() for value in problem.shape.values() if isinstance(value, str))])
    causal = problem.get("causal iscausal", 1 if re.search(r"(?<!non)(?<!non[_-])causal", words) else math.nan)
    if not math.isnan(density) or (math.isnan(causal) and MASKED.search(problem.name)) or "sparse" in problem.name:
        raise UnknownWork("density")
    return None if math.isnan(causal) else queries * keys - (min(queries, keys) ** 2 / 2 if causal else 0)


def normalisation(problem: Problem) -> Work:
    elements = _elements(problem)
    return Work(NORMALISATION_FLOPS * elements, elements, 0, elements)


def elementwise(problem: Problem) -> Work:
    elements = _elements(problem)
    return Work(elements, problem.get("inputs", 1) * elements, 0, elements)


def _elements(problem: Problem) -> float:
    whole = problem.get("numel nelements elements")
    if math.isfinite(whole):
        return whole
    axes = "b batch batchsize m n c h w d rows cols nrows ncols seqlen tokens hidden hiddensize dim size"
    found = [problem.sizes[name] for name in axes.split() if name in problem.sizes]
    return math.prod(found) if found and len(found) == len(problem.sizes.keys() - {"inputs"}) else math.nan

"""Number formats, under the many names that tools give them."""

import re
from functools import lru_cache

ELEMENT_BYTES = {"fp64": 8, "fp32": 4, "tf32": 4, "fp16": 2, "bf16": 2, "fp8": 1, "int8": 1, "fp4": 0.5, "int4": 0.5}
_PATTERNS = {
    "bf16": r"bf16|bfloat16",
    "fp16": r"fp16|f16|float16|half",
    "tf32": r"tf32",
    "fp64": r"fp64|f64|float64|double",
    "fp8": r"(?:mx)?fp8|f8|float8|e4m3|e5m2",
    "int8": r"u?int8|[isu]8",
    "fp4": r"(?:mx|nv)?fp4|float4_?e2m1|e2m1",  # a bare float4 is CUDA's four FP32 values
    "int4": r"u?int4|nf4",
    "fp32": r"fp32|f32|float32|float|single",
}
_ANY = re.compile("(?<![a-z0-9])(?:" + "|".join(f"(?P<{name}>{words})" for name, words in _PATTERNS.items()) + ")")


@lru_cache(maxsize=1024)
def precision_of(dtype: str | None) -> str | None:
    """ "torch.float16", "DT_BF16" and "f16:column" alike. Of a list, the first."""
    return next(iter(precisions_in(dtype or "")), None)


def usual_spelling(dtype: str) -> str:
    """ "half" and "torch.float16" as "fp16". Narrower formats come in variants, which stay apart."""
    found = _ANY.fullmatch(re.sub(r"^(\w+[.:]+)+|^dt_|_[rt]$", "", dtype.lower()))
    return found.lastgroup if found and found.lastgroup and ELEMENT_BYTES[found.lastgroup] > 1 else dtype


def precisions_in(text: str) -> list[str]:
    """In order, each once."""
    return list(dict.fromkeys(found.lastgroup or "" for found in _ANY.finditer(text.lower())))

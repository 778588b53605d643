"""What a dtype says of a kernel: the size of each tensor's elements, and the formats that its arithmetic may use.

Logs list their tensors' types without saying which is which. Where that leaves a choice, the narrower type is taken,
so that a roof stays an upper bound.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from hwmodel.precisions import ELEMENT_BYTES, precision_of, precisions_in
from hwmodel.work import plain

HALVES = ("fp16", "bf16")
QUANTISED = re.compile(r"quant|awq|gptq|marlin|nbits|packed_?weight|int\dpack|scaled_?mm|(?<![a-z])q\d_[01k]")
BIT_COUNTS = "weightbits wbits bits numbits nbits quantbits bitwidth"
SCHEME = re.compile(r"w(?P<weights>\d\d?)_?a(?P<input>4|8|16)(?!\d)|a(?P<input2>4|8|16)_?w(?P<weights2>\d\d?)")
_BY_BITS = {4: ("fp4",), 8: ("fp8", "int8"), 16: HALVES}
_BLAS = {"sgemm": "fp32", "dgemm": "fp64", "hgemm": "fp16"}
_WIDE_INTEGER = re.compile(r"(?<![a-z0-9])(?:u?int|[isu])(?:16|32|64)")
_BYTE = re.compile(r"(?<![a-z0-9])(?:uint8|u8)")
TF32_KERNEL = re.compile(r"tf32|tensorop_s1688")
_IEEE_KERNEL = re.compile(r"(maxwell|volta|turing|ampere|convolve)_sgemm|sgemmEx|gemmSN|scudnn|simt|ffma|^Xgemm")
_FP32_SUMS_KERNEL = re.compile(r"(?<![a-z])s(884|1688|16816)|f16f32")
_TF32_SETTING = re.compile(r"(?i)(allow|use)_?tf32|(input|float32|dot)_precision")
_ACCUMULATOR_SETTING = re.compile(r"(?i)acc(um(ulator)?)?(_?d?type)?")
_OPERAND = r"(?:[abkqvwx]|ab|kv|kvcache|in|input|act|activation|weights?|lhs|rhs|src)"
_TYPE = r"(?:(?:d|data|elem|element)?type|precision|format)"
_FORMAT_SETTING = re.compile(
    rf"{_OPERAND}{_TYPE}|{_TYPE}{_OPERAND}|{_OPERAND}?quant(?:i[sz]ation|i[sz]ed)?(?:{_TYPE}|method|mode|scheme)?"
)
_UNQUANTISED = ("none", "no", "off", "false", "0", "auto", "")
_OTHER_BYTES = {"bool": 1, "char": 1, "short": 2, "int16": 2, "int64": 8, "long": 8, "int": 4}


class Widths(NamedTuple):
    """Bytes per element; NaN where that is not known."""

    input: float = math.nan
    weights: float = math.nan  # a product's second matrix, a convolution's filters, attention's keys and values
    result: float = math.nan


class Dtypes(NamedTuple):
    widths: Widths = Widths()
    precisions: tuple[str, ...] = ()  # what the arithmetic may run in; none where the dtype is not known
    accumulator: str | None = None
    ieee: bool = False  # FP32 is never multiplied as TF32


@lru_cache(maxsize=1024)
def dtypes_of(dtype: str | None, operator: str = "", product: bool = False, indexed: bool = False) -> Dtypes:
    """`dtype` is as in "fp16", "fp8/fp32/bf16", "w4a16" or, for input, weights and result, "fp16,int4,fp16".

    A `product` may hold its weights packed in integers; an `indexed` one has integer tensors in any case.
    """
    label, name = (re.sub(r"(?<=\d)x(?=[a-z])", "/", text.lower()) for text in (dtype or "", operator))
    listed = precisions_in(label)
    if listed or not label:
        listed += precisions_in(name) + [precision for word, precision in _BLAS.items() if word in name and not listed]
    if len(each := [one for one in map(precision_of, label.split(",")) if one]) == 3:
        found = Dtypes(Widths(*(ELEMENT_BYTES[one] for one in each)), (max(each[:2], key=ELEMENT_BYTES.__getitem__),))
    elif scheme := SCHEME.search(f"{label} {name}"):
        found = _of_scheme(scheme, listed)
    elif product:
        found = _of_product(listed, label, name, indexed)
    else:
        found = _of_list(listed)
    return found._replace(accumulator="fp32" if "acc32" in label else None, ieee="ieee" in label)


def is_narrow(text: str) -> bool:
    """Whether it names a format of a byte or less, as "use_int4" and "w8a8" do."""
    return bool(SCHEME.search(text.lower())) or any(ELEMENT_BYTES[one] <= 1 for one in precisions_in(text))


@lru_cache(maxsize=1024)
def tells_format(name: str) -> bool:
    """Whether a column may say how an operand is stored, as b_dtype, quant and use_fp8_w8a8 do."""
    return bool(_FORMAT_SETTING.fullmatch(plain(name)) or (is_narrow(name) and not re.search("(?i)acc|out", name)))


def stated_formats(problem: Mapping[str, object]) -> list[str]:
    """What those columns say, for a list of types. "quantised" stands for a method that names no format."""
    formats = []
    for name in filter(tells_format, problem):
        value = str(problem[name]).lower()
        if precisions_in(value) or SCHEME.search(value) or _WIDE_INTEGER.search(value):
            formats.append(value)
        elif is_narrow(name):
            formats += [name] * (value in ("true", "1"))
        elif QUANTISED.search(f"{name.lower()} {value}") and value not in _UNQUANTISED:
            formats.append("quantised")
    return formats


def in_kernels(dtypes: Dtypes, names: Sequence[str]) -> Dtypes:
    """With what cuBLAS's, cuDNN's, CUTLASS's and CLBlast's names for the kernels say of the arithmetic."""
    tf32, ieee, wide = (any(map(one.search, names)) for one in (TF32_KERNEL, _IEEE_KERNEL, _FP32_SUMS_KERNEL))
    if tf32 and dtypes.precisions == ("fp32",):
        return dtypes._replace(precisions=("tf32",))
    return dtypes._replace(ieee=dtypes.ieee or ieee, accumulator="fp32" if wide else dtypes.accumulator)


def with_settings(dtypes: Dtypes, settings: Mapping[str, Iterable[object]]) -> Dtypes:
    """With what parameters such as ALLOW_TF32 and ACC_TYPE say, where all their values say it."""

    def values(name: re.Pattern[str]) -> set[str]:
        found = (value for key in settings if name.fullmatch(key) for value in settings[key] if value is not None)
        return {str(value).lower().strip("'\"") for value in found}

    tf32, sums = values(_TF32_SETTING), set(map(precision_of, values(_ACCUMULATOR_SETTING)))
    ieee = dtypes.ieee or (bool(tf32) and tf32 <= {"false", "0", "ieee"})
    return dtypes._replace(ieee=ieee, accumulator="fp32" if sums == {"fp32"} else dtypes.accumulator)


def element_bytes(dtype: str) -> float:
    """Of one tensor, which may hold indices or a mask. A type that is not known counts as a byte."""
    if precision := precision_of(dtype):
        return ELEMENT_BYTES[precision]
    return next((size for word, size in _OTHER_BYTES.items() if word in dtype.lower()), 1)


def _of_scheme(scheme: re.Match[str], listed: list[str]) -> Dtypes:
    weights, bits = (int(scheme[name] or scheme[f"{name}2"]) for name in ("weights", "input"))
    precisions = tuple(one for one in _BY_BITS[bits] if one in listed) or _BY_BITS[bits]
    return Dtypes(Widths(bits / 8, weights / 8, _result_bytes(listed, bits / 8)), precisions)


def _of_list(listed: list[str]) -> Dtypes:
    if not listed:
        return Dtypes()
    least = min(ELEMENT_BYTES[one] for one in listed)
    return Dtypes(Widths(ELEMENT_BYTES[listed[0]], least, least), (listed[0],))


def _of_product(listed: list[str], label: str, name: str, indexed: bool) -> Dtypes:
    """The first type is the input's, or the result's. Types under a byte that follow it are weights alone."""
    packed_bytes = _BYTE.search(label) and not set(HALVES).isdisjoint(listed)
    if not listed or listed[0] == "int4" or (packed_bytes and listed[0] == "int8"):
        return Dtypes()
    first, least = ELEMENT_BYTES[listed[0]], min(ELEMENT_BYTES[one] for one in listed)
    narrower = [one for one in listed if 1 <= ELEMENT_BYTES[one] < first and not (packed_bytes and one == "int8")]
    precisions = (listed[0], *narrower)
    in_words = least > 1 and (QUANTISED.search(f"{label} {name}") or (not indexed and _WIDE_INTEGER.search(label)))
    weights = math.nan if in_words or (packed_bytes and least >= 1) else least
    inputs = min(ELEMENT_BYTES[one] for one in precisions)
    return Dtypes(Widths(inputs, weights, _result_bytes(listed, inputs)), precisions)


def _result_bytes(listed: list[str], input_bytes: float) -> float:
    """Beside narrower inputs a 16-bit type is the result's, where FP32 may be only the scales'."""
    return input_bytes if set(HALVES).isdisjoint(listed) else 2

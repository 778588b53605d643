"""All that a log says of a workload's problem, wherever it says it."""

import re
from functools import lru_cache

from attribution.records.trials import Trials
from attribution.records.values import Config
from hwmodel.dtypes import BIT_COUNTS, is_narrow, tells_format
from hwmodel.work import DIRECTION, plain

# A shorter name, such as "b" or "pad", is as likely to be a kernel's own setting.
_OF_PROBLEM = re.compile(
    rf"{BIT_COUNTS.replace(' ', '|')}|{DIRECTION.pattern}"
    r"|n(um)?batch(es)?|batch(count|size)?|groupcount|convstride|(is)?causal|topk"
)


def problem_of(trials: Trials, row: int) -> Config:
    """Its shape, and the settings that describe the problem. With one value in a log, these look like parameters."""
    params, problem = trials.params, trials.shape_of(row)
    for name in _of_problem(tuple(params)):
        if len(params[name].levels) == 1 and (value := params[name].value(row)) is not None:
            problem.setdefault(name, value)
    # int4_gemm.csv is filed under "matmul", and its one data type is then that of the activations.
    if trials.provenance.operator_assumed and len(trials.dtype.levels) == 1 and trials.dtype.value(row):
        file = str(trials.source.value(row)).rpartition("/")[2]
        problem |= {"quantisation": file} if is_narrow(file) else {}
    return problem


@lru_cache(maxsize=256)
def _of_problem(names: tuple[str, ...]) -> list[str]:
    return [name for name in names if _OF_PROBLEM.fullmatch(plain(name)) or tells_format(name)]

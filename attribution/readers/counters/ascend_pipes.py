"""The pipes of an Ascend core, under the spellings of each chip and tool."""

import re

_RATIO = re.compile(r"(?:(aic|aiv)_)?(mac|cube|vec|scalar|mte[123]|fixpipe)(?:_exe)?_ratio")
PIPES = {
    "mac": "matrix_util",
    "cube": "matrix_util",
    "vec": "vector_util",
    "scalar": "scalar_util",
    "mte1": "feed_util",
    "mte2": "load_util",
    "mte3": "store_util",
    "fixpipe": "fixpipe_util",
}
MOST_BUSY = 1.05  # past this, a ratio is garbage and not rounding


def pipe_of(column: str) -> tuple[str, str] | None:
    """The kind of core (aic for cube, aiv for vector) and the counter that a lower-case column holds."""
    found = _RATIO.fullmatch(column)
    return (found[1] or "aic", PIPES[found[2]]) if found else None

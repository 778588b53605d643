"""Numbers for values, in the order in which they first come, with no loop in Python and no pandas."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray


def numbering() -> dict[Any, int]:
    return defaultdict(count().__next__)


def coded(numbers: dict[Any, int], keys: Iterable[Any]) -> NDArray[np.int32]:
    """`numbers` is a `numbering`, and gains the keys that are new."""
    return np.fromiter(map(numbers.__getitem__, keys), dtype=np.int32)

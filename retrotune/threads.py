"""How many threads and processes to use.

The matrices here are small, and BLAS threads cost more than they save: ten times more, on a busy machine.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from retrotune.environment import set_default

MOST_PROCESSES = 8
_OWN_PROCESS = threading.Event()
_LIMITING = threading.RLock()  # two calls at once would each restore the other's limit
_LIMITS: list[Any] = []  # those in force, the outermost first


def processes_to_use() -> int:
    """One in someone else's program, where a fork could copy a lock that another thread holds."""
    is_safe = _OWN_PROCESS.is_set() and sys.platform == "linux" and threading.active_count() == 1
    return min(len(os.sched_getaffinity(0)), MOST_PROCESSES) if is_safe else 1


def start_own_process() -> None:
    """Before NumPy is imported."""
    _OWN_PROCESS.set()
    set_default("OPENBLAS_NUM_THREADS", "1")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For someone else's process, which gets its threads back."""
    if os.environ.get("OPENBLAS_NUM_THREADS") == "1":
        yield
        return
    import scipy.linalg  # noqa: F401 - it brings a BLAS of its own, and only one that is loaded can be limited
    from threadpoolctl import threadpool_limits

    with _LIMITING, threadpool_limits(1, user_api="blas") as limit:
        _LIMITS.append(limit)
        try:
            yield
        finally:
            _LIMITS.pop()


@contextmanager
def users_blas_threads() -> Iterator[None]:
    """Inside `one_blas_thread`, for the user's own code."""
    if not _LIMITS:
        yield
        return
    from threadpoolctl import threadpool_limits

    _LIMITS[0].restore_original_limits()
    try:
        yield
    finally:
        threadpool_limits(1, user_api="blas")

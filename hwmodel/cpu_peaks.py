"""This CPU's roofs, measured with the BLAS that NumPy and SciPy bring.

Each is the best of many short runs, since whatever else the machine does can only slow one down.
"""

import os
import platform
import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas
from threadpoolctl import threadpool_limits

MIB = 1 << 20
POOL_MIB = 512  # the streams go round it, so that what they read has long left the caches
STREAM_MIB = 16  # for each thread
ROW = 2048
SIDES = (384, 768, 1536, 3072)
CPUINFO = Path("/proc/cpuinfo")

Work = tuple[float, Callable[[], object]]  # FLOPs or bytes, and the call that does them


class CpuPeaks(NamedTuple):
    device: str
    threads: int
    gflops: dict[str, float]  # by NumPy's name for the dtype
    gb_per_s: float
    cpu_share: float  # of the threads' time, what this process was given


def usable_threads() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def measure(threads: int, seconds: float) -> CpuPeaks:
    """`seconds` are spent on each of the three roofs."""
    with threadpool_limits(threads, user_api="blas"):
        wall, cpu = time.perf_counter(), time.process_time()
        gflops = {dtype: best_rate(list(_products(dtype, threads)), seconds) for dtype in ("float32", "float64")}
        cpu_share = (time.process_time() - cpu) / (time.perf_counter() - wall) / threads
        return CpuPeaks(cpu_name(), threads, gflops, best_rate(list(_streams(threads)), seconds), cpu_share)


def best_rate(works: list[Work], seconds: float, clock: Callable[[], float] = time.perf_counter) -> float:
    """In billions a second. They run in turn, each at least once."""
    best, end = 0.0, clock() + seconds
    for done, (amount, call) in enumerate(cycle(works), 1):
        start = clock()
        call()
        now = clock()
        best = max(best, amount / (now - start) / 1e9)
        if done >= len(works) and now >= end:
            break
    return best


def _products(dtype: str, threads: int) -> Iterator[Work]:
    """More threads need larger matrices to be kept busy."""
    for side in SIDES[: 2 + (threads > 1) + (threads > 8)]:
        left, right = np.random.default_rng(0).random((2, side, side)).astype(dtype)
        yield 2 * side**3, partial(np.matmul, left, right, out=np.empty_like(left))


def _streams(threads: int) -> Iterator[Work]:
    """A read, a copy and an update, in turn: which moves the most differs between CPUs."""
    pieces = max(POOL_MIB // (3 * STREAM_MIB * threads), 2)
    pool = np.ones((pieces, 3, POOL_MIB * MIB // (pieces * 3 * 8 * ROW), ROW))
    vector = np.ones(ROW)
    for read, copied, updated in pool:
        half = read.size // 2
        yield read.nbytes, partial(np.matmul, read, vector)
        yield 16 * half, partial(np.copyto, *copied.reshape(2, half))
        yield 24 * half, partial(blas.daxpy, *updated.reshape(2, half))


def cpu_name() -> str:
    named = re.search(r"^model name\s*: *(.+)", CPUINFO.read_text(), re.MULTILINE) if CPUINFO.exists() else None
    return named[1].strip() if named else f"{platform.machine()} CPU"

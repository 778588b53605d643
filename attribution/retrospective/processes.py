"""Work shared among copies of this process, which start with all that it has loaded and fitted."""

import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

Result = TypeVar("Result")

_inherited: list[Callable[[int], Iterable[Any]]] = []  # set only in a copy


def in_processes(work: Callable[[int], Iterable[Result]], parts: Sequence[int], processes: int) -> Iterator[Result]:
    """The results of each part, in order. More than one process needs `fork`, and a program without threads."""
    if processes < 2 or len(parts) < 3:
        yield from chain.from_iterable(map(work, parts))
        return
    # The first result pays for what the parts share, so the copies are made after it.
    first = iter(work(parts[0]))
    yield next(first)
    yield from _beside(first, work, parts[1:], processes)


def at_once(work: Callable[[int], Result], count: int, processes: int) -> list[Result]:
    """`in_processes` for parts that share nothing. This process takes the first."""
    if min(processes, count) < 2:
        return list(map(work, range(count)))
    return list(_beside(map(work, [0]), lambda part: [work(part)], range(1, count), processes))


def _beside(
    own: Iterable[Result], work: Callable[[int], Iterable[Result]], parts: Sequence[int], processes: int
) -> Iterator[Result]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(min(processes, len(parts)), get_context("fork"), _start_copy, (work,))
    try:
        others = pool.map(_work_on, parts)
        yield from chain(own, chain.from_iterable(others))
    finally:
        pool.shutdown(cancel_futures=True)


def _start_copy(work: Callable[[int], Iterable[Any]]) -> None:
    _inherited.append(work)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, with no traceback
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A killed parent would leave its copies waiting for work, and holding its output open."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _work_on(part: int) -> list[Any]:
    return list(_inherited[0](part))

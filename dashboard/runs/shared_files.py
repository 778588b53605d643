"""A new report mostly repeats the one before. Stored files never change in place, so equal ones are hard links."""

import filecmp
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path


def share_files(folder: Path, earlier: Iterable[Path]) -> None:
    """Each file in `folder` becomes a link to an equal one, there or in the `earlier` folders."""
    by_size: dict[int, list[Path]] = defaultdict(list)
    for other in earlier:
        with suppress(OSError):  # a cache, or a report that has just been deleted
            for size, path in _files(other):
                by_size[size].append(path)
    for size, path in list(_files(folder)):
        if not any(_link_if_equal(path, other) for other in by_size[size]):
            by_size[size].append(path)


def _files(folder: Path) -> Iterator[tuple[int, Path]]:
    return ((path.stat().st_size, path) for path in folder.rglob("*.*") if path.is_file())


def _link_if_equal(path: Path, other: Path) -> bool:
    with suppress(OSError):  # some file systems have no links; the copy then stays
        if filecmp.cmp(path, other, shallow=False):
            link = path.with_suffix(".link")
            link.hardlink_to(other)
            link.replace(path)
            return True
    return False

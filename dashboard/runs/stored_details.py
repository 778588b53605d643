"""Each workload's whole record. Neighbours say much the same, so they are compressed together, in the first's row."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from uuid import UUID

from django.db.models import QuerySet

from attribution.records.codec import decode
from attribution.retrospective.report import WorkloadDetail
from dashboard.runs.models import WorkloadResult

BLOCK = 16  # part of the stored format
BATCH = 200
FIELDS = ("report", "position", "detail")

Row = tuple[UUID, int, str]


def pack(rows: Sequence[WorkloadResult]) -> None:
    """`rows` are all of one report's, in order. A few are left as they are."""
    if len(rows) <= BLOCK:
        return
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        block[0].block = zlib.compress("\n".join(row.detail for row in block).encode())
        for row in block:
            row.detail = ""


def decoded(results: QuerySet[WorkloadResult]) -> Iterator[WorkloadDetail]:
    rows = results.values_list(*FIELDS).iterator()
    while batch := list(islice(rows, BATCH)):
        yield from _unpacked(batch)


def detail_in(result: WorkloadResult) -> WorkloadDetail:
    return _unpacked([(result.report_id, result.position, result.detail)])[0]


def details_by_id(ids: list[int]) -> list[WorkloadDetail]:
    """In the order given. Sorting ids, then fetching these, keeps the database from sorting the details themselves."""
    rows = {row[0]: row[1:] for row in WorkloadResult.objects.filter(id__in=ids).values_list("id", *FIELDS)}
    return _unpacked([rows[id] for id in ids])


def _unpacked(rows: list[Row]) -> list[WorkloadDetail]:
    texts = dict(_texts({(report, position - position % BLOCK) for report, position, text in rows if not text}))
    return [decode(text or texts[report, position], WorkloadDetail) for report, position, text in rows]


def _texts(blocks: set[tuple[UUID, int]]) -> Iterable[tuple[tuple[UUID, int], bytes]]:
    for report in {report for report, _ in blocks}:
        firsts = WorkloadResult.objects.filter(report=report, position__in=[at for own, at in blocks if own == report])
        for first, block in firsts.values_list("position", "block"):
            for position, text in enumerate(zlib.decompress(block).split(b"\n"), first):
                yield (report, position), text

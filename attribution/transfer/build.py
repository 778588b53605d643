"""From a table of devices to what is shown and exported: the command line and the job both come through here."""

from collections.abc import Iterator

from attribution.guide.advice import Guide, KeptValues, SearchSpace
from attribution.records.column import Column
from attribution.records.messages import NOTHING, Message
from attribution.transfer.first_tries import first_tries
from attribution.transfer.report import Portability
from attribution.transfer.shapes import shared_shape
from attribution.transfer.table import DeviceTable

FEW_DEVICES = 4
LIST_EXPORTS = ("triton", "kernel-tuner", "optuna", "csv", "json", "yaml")  # those that need no rules by shape


def portability_of(table: DeviceTable, budget: int | None = None) -> Portability:
    shapes = [shared_shape(table, times) for times in table.shapes if len(times.workloads) > 1]
    first, caveats = table.first, list(_caveats(table, len(shapes)))
    tries = first_tries(table, budget)
    return Portability(first.operator, first.dtype, table.devices, table.names, shapes, tries, caveats)


def _caveats(table: DeviceTable, compared: int) -> Iterator[Message]:
    if 1 < len(table.devices) < FEW_DEVICES:
        yield Message("transfer.few_devices", count=len(table.devices))
    if table.own_names:
        yield Message("transfer.own_names", names=table.own_names)
    if table.has_unnamed:
        yield Message("transfer.unnamed")
    if table.other_devices:
        yield Message("transfer.other_kernels", devices=table.other_devices)
    if beyond := table.all_devices[len(table.devices) :]:
        yield Message("transfer.too_many_devices", devices=beyond)
    if compared < table.shared_count:
        yield Message("transfer.sampled", used=compared, total=table.shared_count)


def as_guide(portability: Portability, size: int, device: str | None) -> Guide:
    """The first tries, in the form that the exports take."""
    tries, chosen = portability.first_tries, portability.first_tries.ranked[:size]
    values = [
        KeptValues(name, list(Column.of(one[name] for one in chosen if name in one).levels), [], NOTHING)
        for name in portability.names
    ]
    curve = list(map(tries.budget, tries.sizes))
    space = SearchSpace(tries.tried, tries.ranked, tries.budget(size), curve, values, None, [], across_devices=True)
    scope = portability.operator, portability.dtype, device
    return Guide(*scope, [], len(portability.shapes), [], None, None, None, None, space, portability.caveats)

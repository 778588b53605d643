"""What each kind of report hands back to the job, besides filling in the Report itself."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from dashboard.catalog.models import Operator
from hwmodel.devices import Device, find_device


@dataclass(frozen=True)
class Answer:
    devices: list[str]
    inputs: Mapping[str, object]  # what else the result depends on, copied so that the report stands alone
    keywords: list[str]
    store_rows: Callable[[], list[Operator]] = field(default=list)  # runs once the report is saved


def figures_of(names: Iterable[str], own_devices: list[Device]) -> list[Device]:
    return [device for name in names if (device := find_device(name, own_devices))]

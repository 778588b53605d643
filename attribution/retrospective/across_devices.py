"""What carries between devices, for the one kernel of a run that is meant."""

from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.records.values import Config
from attribution.retrospective.build import chosen_workloads
from attribution.retrospective.tuning import TuningRun
from attribution.timing.advisable import advisable
from attribution.transfer.build import portability_of
from attribution.transfer.report import Portability
from attribution.transfer.table import DeviceTable, kernels_in
from hwmodel.device_names import name_key
from hwmodel.devices import find_device


def across_devices(run: TuningRun, wanted: Config) -> Portability:
    table = _kernel(run, wanted)
    if len(table.devices) < 2:
        raise InputError(Message("transfer.needs_devices", files=run.files))
    return portability_of(table)


def for_new_device(run: TuningRun, wanted: Config, device: str, budget: int | None) -> Portability:
    def key(name: str) -> str:
        return name_key(found.name if (found := find_device(name, run.hardware.devices)) else name)

    table = _kernel(run, wanted)
    if tuned := next((name for name in table.all_devices if name and key(name) == key(device)), None):
        raise InputError(Message("transfer.not_new", files=run.files, device=tuned))
    return portability_of(table, budget)


def _kernel(run: TuningRun, wanted: Config) -> DeviceTable:
    advised = advisable(run.workloads)
    tables = kernels_in(advised[workload.index] for workload in chosen_workloads(run, wanted))
    if not tables:
        raise InputError(Message("run.nothing_to_learn_from", files=run.files))
    tables = [table for table in tables if len(table.devices) > 1] or tables
    labels = [{name: getattr(table.first, name) for name in ("operator", "dtype")} for table in tables]
    choices = list(dict.fromkeys(",".join(f"{name}={value}" for name, value in own.items() if value) for own in labels))
    if len(choices) > 1:
        raise InputError(Message("transfer.several_kernels", files=run.files, choices=choices))
    return tables[0]

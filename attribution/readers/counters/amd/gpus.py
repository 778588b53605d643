"""The files that describe the GPU: rocprofv3's agent_info.csv and rocprof-compute's sysinfo.csv."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from attribution.readers.counters.cells import lower_case_rows, number
from attribution.readers.options import ReadOptions
from attribution.readers.parsing.delimited import has_columns
from attribution.readers.source import Source
from attribution.records.gpus import GpuList
from attribution.records.messages import Message
from hwmodel.amd import Gpu, card_of, facts, whole
from hwmodel.architectures import target_in
from hwmodel.device_names import models_in

Fields = Mapping[str, Any]
SLOWEST_MHZ = 500  # a lower top clock is a misreading, and would make every unit seem busy


def read_agents(source: Source, options: ReadOptions) -> GpuList:
    rows = lower_case_rows(source, ["agent_type", "cu_count"])
    return _listed("rocprofv3-agent-info", source, gpus_of([(row.get("logical_node_id"), row) for row in rows]))


def gpus_of(agents: list[tuple[Any, Fields]]) -> dict[int, Gpu]:
    """From each agent's number and the fields that the driver gives it. CPUs have no gfx target."""
    return {
        int(np.nan_to_num(number(str(agent)))): _of_agent(target, fields)
        for agent, fields in agents
        if (target := target_in(str(fields.get("name"))))
    }


def _of_agent(target: str, fields: Fields) -> Gpu:
    cores, product = _figure(fields, "cu_count"), str(fields.get("product_name") or "")
    card = card_of(target, cores, product, _figure(fields, "device_id"))
    clock_mhz = _clock(fields, "max_engine_clk_fcompute")
    if card and card.cores == cores:
        return replace(whole(card), clock_mhz=clock_mhz or card.clock_mhz)
    # A partition does not take its card's name, as it does not have its roofs.
    name = product if not card and models_in(product) else target
    return Gpu(target, name, cores, _figure(fields, "num_xcc"), clock_mhz)


def read_sysinfo(source: Source, options: ReadOptions) -> GpuList:
    column = "gpu_arch" if has_columns(source, "gpu_arch") else "gpu_soc"
    row = next(iter(lower_case_rows(source, [column])), {})
    gpu, notes = _of_system(target, row) if (target := target_in(row.get(column))) else (None, [])
    return _listed("rocprof-compute-sysinfo", source, {0: gpu} if gpu else {}, notes)


def _of_system(target: str, row: Fields) -> tuple[Gpu, list[Message]]:
    """For a card that it does not know, the tool writes wrong dies and bandwidth. The catalogue's figures win."""
    cores, clock_mhz = _figure(row, "cu_per_gpu", "numcu"), _clock(row, "max_sclk", "sclk")
    model = re.sub(r"(?i)_A\d$", "", row.get("gpu_model", ""))
    card = card_of(target, cores, model, _figure(row, "gpu_chip_id", "chip_id"))
    if card and card.cores == cores:
        return replace(whole(card), clock_mhz=clock_mhz or card.clock_mhz), []
    if card and row.get("compute_partition", "").upper() == "SPX":
        return Gpu(target, card.name), [Message("amd.wrong_size", cores=cores, card=card.name, expected=card.cores)]
    name = model if not card and re.fullmatch(r"(?i)MI\d+[AX]", model) else target
    if (known := facts().targets.get(target)) and known.engines:
        return Gpu(target, name, cores, (_figure(row, "se_per_gpu") or 0) // known.engines or None, clock_mhz), []
    return Gpu(target, name, cores, 1, clock_mhz, _figure(row, "hbm_bw", "hbmbw")), []


def _figure(fields: Fields, *names: str) -> float | None:
    """The tools write 0 for what they could not find out."""
    return next((value for name in names if (value := number(str(fields.get(name)))) > 0), None)


def _clock(fields: Fields, *names: str) -> float | None:
    return mhz if (mhz := _figure(fields, *names)) and mhz >= SLOWEST_MHZ else None


def _listed(format_name: str, source: Source, gpus: dict[int, Gpu], notes: list[Message] | None = None) -> GpuList:
    if not gpus:
        raise source.error(Message("amd.no_gpu_listed"))
    return GpuList(format_name, source.name, gpus, notes or [])

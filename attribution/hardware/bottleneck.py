"""What the counters say that a kernel is bound by, or that it leaves the chip idle, with the evidence."""

from msgspec.structs import replace

from attribution.hardware.display import count_of_cores
from attribution.hardware.launches import Counters
from attribution.hardware.why import Diagnosis
from attribution.records.messages import Message, paragraph, variant
from attribution.text.catalogue import topic
from hwmodel.roofline import Bottleneck
from hwmodel.thresholds import THRESHOLDS

# Memory comes first: where a memory unit and the SM throughput tie, it is memory instructions that keep the SMs busy.
UNITS: dict[str, Bottleneck | None] = {
    "dram_util": "dram",
    "l2_util": "l2",
    "l1_util": "l1",
    "load_util": "transfer",
    "store_util": "transfer",
    "feed_util": "transfer",
    "fixpipe_util": "transfer",
    "matrix_util": "matrix",
    "vector_util": "vector",
    "fp64_util": "vector",
    "scalar_util": "scalar",
    "issue_util": "scalar",
    "integer_util": "scalar",
    "compute_util": None,
    "memory_util": None,
}
_MEMORY = ("dram_util", "load_util", "store_util", "memory_util")  # a cache alone says nothing of main memory
_COMPUTE = ("compute_util", "matrix_util", "vector_util", "scalar_util", "issue_util")
_PIPE_RATIOS = ("load_util", "store_util", "scalar_util")
# Each of these totals is the largest of its parts, some of which an export leaves out.
_TOTALS = {
    "compute_util": ("matrix_util", "vector_util", "fp64_util", "issue_util", "integer_util", "l1_util"),
    "memory_util": ("dram_util", "l2_util", "l1_util"),
}
NOTABLE_STALL = 0.3
HALF_BUSY = 0.5


def verdict_of(counters: Counters, other: Counters | None = None) -> Diagnosis | None:
    """`other` are the counters of the other side of a change, which may show that a unit had room.

    None where too little was collected: that nothing is busy can only be said of both compute and memory.
    """
    if not (ranked := counters.values and ranked_units(counters)):
        return None
    both_sides = any(map(counters.has, _MEMORY)) and any(map(counters.has, _COMPUTE))
    for name in ranked:
        line = "saturated" if not both_sides else "busy" if is_share_of_time(counters, name) else "near_limit"
        if counters[name] >= THRESHOLDS[line] and not had_room(counters, other, name):
            return _busy(counters, _working_pipe(counters, name), ranked)
    if not both_sides:
        return None
    top = ranked[0]
    verdict = _too_few(counters, top) if _underfilled(counters) else _waiting(counters, top)
    if other and seemed_limit(counters, other, top):
        room = Message("bottleneck.had_room", unit=unit_name(counters, top), share=other[top])
        return replace(verdict, evidence=paragraph([verdict.evidence, room]))
    return verdict


def had_room(counters: Counters, other: Counters | None, name: str) -> bool:
    """Whether the same unit was driven much harder on the other side of the change."""
    share = counters[name]
    return other is not None and share < THRESHOLDS["saturated"] and other[name] >= THRESHOLDS["room"] * share


def seemed_limit(counters: Counters, other: Counters, name: str) -> bool:
    """Busy enough to be taken for the limit, which it was not."""
    return counters[name] >= HALF_BUSY and had_room(counters, other, name)


def is_share_of_time(counters: Counters, name: str) -> bool:
    """A pipe's ratio is a share of the time: a pipe that is always busy may still be far below its peak rate."""
    return _is_ascend(counters) and name not in _TOTALS["memory_util"]


def _is_ascend(counters: Counters) -> bool:
    return counters.core_kind != "compute_unit" and any(map(counters.has, _PIPE_RATIOS))


def idle_cores(counters: Counters) -> int:
    """Zero unless enough cores are idle to matter."""
    idle = counters["cores"] - counters["active_cores"]
    return round(idle) if idle >= max(1, THRESHOLDS["idle_cores"] * counters["cores"]) else 0


def top_stall(counters: Counters) -> Message | None:
    """What the warps spend `stall_share` of their time on, where that is worth telling."""
    reason = counters.labels.get("top_stall")
    if not reason or not counters["stall_share"] >= NOTABLE_STALL:
        return None
    return Message(f"stall.{reason}" if reason in topic("stall") else "stall.other", reason=reason)


def has_cube(counters: Counters) -> bool:
    """Whether the matrix unit goes by Ascend's name for it."""
    return counters.family == "ascend" or _is_ascend(counters)


def unit_name(counters: Counters, name: str) -> Message:
    return Message(variant(f"unit.{name}", cube=name == "matrix_util" and has_cube(counters)))


def ranked_units(counters: Counters) -> list[str]:
    """Busiest first. A total stands in only where none of its parts accounts for it."""

    def explained(total: str) -> bool:
        least = THRESHOLDS["sets_throughput"] * counters[total]
        return any(counters[part] >= least for part in _TOTALS.get(total, ()))

    if UNITS.keys().isdisjoint(counters.values):
        return []
    known = [name for name in UNITS if counters.has(name) and not explained(name)]
    return sorted(known, key=lambda name: -round(counters[name], 3))


def _working_pipe(counters: Counters, top: str) -> str:
    """Issue slots that are busy with arithmetic are not the thing to fix."""
    if top != "issue_util":
        return top
    least = THRESHOLDS["sets_throughput"] * counters[top]
    return next((pipe for pipe in ("matrix_util", "vector_util", "fp64_util") if counters[pipe] >= least), top)


def _busy(counters: Counters, top: str, ranked: list[str]) -> Diagnosis:
    unit, share, load = unit_name(counters, top), counters[top], _load(counters, top)
    close = [name for name in ranked if name != top and counters[name] > share - THRESHOLDS["balanced"]][:2]
    contrast = "dram_util" if top in ("l2_util", "l1_util", "memory_util") else None
    others = [name for name in ("matrix_util", contrast) if name and counters[name] > 0 and name not in (top, *close)]
    busy = Message(
        variant("bottleneck.busy", close=close, others=others),
        unit=unit,
        load=load,
        close=[Message("bottleneck.unit_at", unit=unit_name(counters, name), share=counters[name]) for name in close],
        others=[
            Message("bottleneck.unit_is_at", unit=unit_name(counters, name), share=counters[name]) for name in others
        ],
    )
    unnamed = Message("bottleneck.unit_unnamed") if UNITS[top] is None else None
    is_cube_core = counters["matrix_util"] > 0 and _is_ascend(counters)
    on_cube = Message("bottleneck.scalar_on_cube") if top == "scalar_util" and is_cube_core else None
    headroom = Message(
        variant("bottleneck.headroom", cores_idle=idle_cores(counters)),
        gain=1 / min(max(share, counters[ranked[0]]), 1),
        remedy=Message(f"remedy.{top}"),
    )
    return Diagnosis(UNITS[top], unit, paragraph([busy, unnamed, on_cube]), headroom, share, load)


def _load(counters: Counters, name: str) -> Message:
    code = "bottleneck.of_time" if is_share_of_time(counters, name) else "bottleneck.of_peak"
    return Message(code, share=counters[name])


def _underfilled(counters: Counters) -> bool:
    return counters["waves"] < THRESHOLDS["full_wave"] or idle_cores(counters) > 0


def _too_few(counters: Counters, top: str) -> Diagnosis:
    cores = count_of_cores(counters["cores"], counters.core_kind) if counters.has("cores") else None
    busiest = {"unit": unit_name(counters, top), "share": counters[top]}
    if counters.has("waves", "blocks"):
        code, blocks = variant("bottleneck.few_blocks", on_cores=cores), round(counters["blocks"])
        evidence = Message(code, count=blocks, cores=cores, waves=counters["waves"], **busiest)
    elif counters.has("waves"):
        evidence = Message("bottleneck.small_grid", waves=counters["waves"], **busiest)
    else:
        evidence = Message("bottleneck.idle_cores", idle=idle_cores(counters), cores=cores, **busiest)
    return Diagnosis(
        "parallelism", Message("unit.parallelism"), evidence, _limit("bottleneck.more_work", counters, top)
    )


def _waiting(counters: Counters, top: str) -> Diagnosis:
    code = variant("bottleneck.nothing_busy", grid_full=counters.has("waves"))
    evidence = [Message(code, unit=unit_name(counters, top), share=counters[top])]
    if counters.has("compute_util") and not counters.has("waves"):
        evidence.append(Message("bottleneck.grid_unknown"))
    if counters.has("occupancy"):
        evidence.append(Message("bottleneck.occupancy", share=counters["occupancy"]))
    if stall := top_stall(counters):
        evidence.append(Message("bottleneck.stall", share=counters["stall_share"], stall=stall))
    headroom = _limit("bottleneck.no_waiting", counters, top)
    is_latency = stall or counters.has("waves")  # otherwise nothing says what the units wait for
    return Diagnosis(
        "latency", Message("unit.latency" if is_latency else "unit.waiting"), paragraph(evidence), headroom
    )


def _limit(code: str, counters: Counters, top: str) -> Message | None:
    return Message(code, gain=1 / counters[top], unit=unit_name(counters, top)) if counters[top] > 0 else None

"""The gate on each shape's best time. As a journey's does, it passes only what was measured within the limit."""

import math

from attribution.comparison.pairing import Pairing, WorkloadPair
from attribution.journey.gate import is_over
from attribution.journey.report import Gate
from attribution.records.messages import Message, paragraph, variant
from attribution.timing.noise import judge


def best_time_gate(limit: float, pairing: Pairing, only_shared: bool = False) -> Gate:
    """A tuner that crashes leaves shapes out of its log, so lacking one passes only with `only_shared`."""
    ran = [pair for pair in pairing.pairs if pair.old.best is not None]
    if not (pairing.is_timed and ran):
        return Gate(False, Message("compare.gate_untimed"))
    if broken := [pairing.label(pair.new) for pair in ran if pair.new.best is None]:
        return Gate(False, Message("compare.gate_broken", shapes=broken))
    over = [pair for pair in ran if is_over(limit, 1 / _slowdown(pair))]
    sure = [pair for pair in over if _is_beyond_noise(pair, len(ran))]
    worst = max(sure or ran, key=_slowdown)
    said = {"allowed": f"{limit * 100:g}%", "shape": pairing.label(worst.new), "change": math.log(_slowdown(worst))}
    if pairing.unlikely_change:
        return Gate(False, Message("compare.other_unit", change=pairing.unlikely_change), undecided=True)
    if not over:
        within = Message("compare.gate_within", count=len(ran), **said)
        lacking = [workload for workload in pairing.only_old if workload.best is not None]
        if lacking and not only_shared:
            text = Message("compare.gate_lacking", count=len(lacking), example=pairing.label(lacking[0]))
            return Gate(False, paragraph([text, Message("compare.gate_lacking_step"), within]), undecided=True)
        return Gate(
            True, paragraph([within, Message("compare.gate_unjudged", count=len(lacking)) if lacking else None])
        )
    text = Message(variant("compare.gate_over", noisy=not sure), count=len(sure or over), **said)
    return Gate(False, paragraph([text, Message("compare.gate_not_run") if worst.kept is None else None]), not sure)


def _slowdown(pair: WorkloadPair) -> float:
    return float(pair.new.time_us[pair.new.best] / pair.old.time_us[pair.old.best])


def _is_beyond_noise(pair: WorkloadPair, shapes: int) -> bool:
    new, old = pair.new, pair.old
    times, errors = (
        (float(own[0][new.best]), float(own[1][old.best])) for own in ((new.time_us, old.time_us), (new.se, old.se))
    )
    return judge(times, errors, shapes, new.trials.provenance.resolution_us)[0] != "within_noise"

"""What may be advised for other shapes. A tuner goes by time, so it would pick a wrong configuration."""

from dataclasses import replace

import numpy as np

from attribution.records.messages import say
from attribution.records.workloads import Workloads
from attribution.timing.pooling import group_workloads


def advisable(workloads: Workloads) -> Workloads:
    """A configuration that is wrong or does no work on one shape fails on all, but where it is all that ran."""
    trials = workloads.trials
    if trials.is_wrong is None:
        return workloads
    same = workloads.across_shapes[workloads.config_of_trial]
    is_barred = trials.ran & (np.bincount(same, trials.is_wrong) > 0)[same]
    is_barred &= (np.bincount(workloads.workload_of_trial, trials.ran & ~is_barred) > 0)[workloads.workload_of_trial]
    if not is_barred.any():
        return workloads
    failure = trials.failure.overlaid(is_barred, say("suspect.wrong_elsewhere"))
    return group_workloads(replace(trials, time_us=np.where(is_barred, np.nan, trials.time_us), failure=failure))

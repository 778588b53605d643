"""The commands that collect the counters which this analysis reads."""

from typing import NamedTuple

from attribution.records.messages import Message


class Recipe(NamedTuple):
    tool: str
    command: str
    upload: Message


RECIPES = {
    "nvidia": Recipe(
        "Nsight Compute",
        # By default ncu pins the clocks, and the kernel would not run as it did in the sweep.
        "ncu --set full --clock-control none --csv --page raw --kernel-name regex:KERNEL "
        "--log-file counters.ncu-raw.csv python bench.py",
        Message("hardware.profile_nvidia"),
    ),
    "amd": Recipe(
        "rocprof-compute",
        # It knows which counters each chip has, and how many fit in one pass.
        "rocprof-compute profile -n counters -k KERNEL --no-roof -- python bench.py",
        Message("amd.profile"),
    ),
    "ascend": Recipe(
        "msprof",
        'msprof op --application="python bench.py" --kernel-name=KERNEL --aic-metrics=Default --output=counters',
        Message("hardware.profile_ascend"),
    ),
}


def recipes_for(family: str | None) -> list[Recipe]:
    """With the device unknown, every one. For other makers there is none: their counters go in the log's own table."""
    if family is None:
        return list(RECIPES.values())
    return [RECIPES[family]] if family in RECIPES else []

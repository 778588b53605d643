"""The commands that collect the counters which this analysis reads."""

from typing import NamedTuple


class Recipe(NamedTuple):
    tool: str
    command: str
    upload: str


RECIPES = {
    "nvidia": Recipe(
        "Nsight Compute",
        # By default ncu pins the clocks, and the kernel would not run as it did in the sweep.
        "ncu --set full --clock-control none --csv --page raw --kernel-name regex:KERNEL "
        "--log-file counters.ncu-raw.csv python bench.py",
        "Put your kernel's name for KERNEL, and launch each configuration once, with no warm-up, in the order of the "
        "table. Then add counters.ncu-raw.csv and the table, saved as counters.config.csv.",
    ),
    "ascend": Recipe(
        "msprof",
        'msprof op --application="python bench.py" --kernel-name=KERNEL --aic-metrics=Default --output=counters',
        "Put your kernel's name for KERNEL, and run it once for each configuration. Then add each OPPROF folder and "
        "attach it to its configuration.",
    ),
}


def recipes_for(family: str | None) -> list[Recipe]:
    """With the device unknown, every one. For other makers there is none: their counters go in the log's own table."""
    if family is None:
        return list(RECIPES.values())
    return [RECIPES[family]] if family in RECIPES else []

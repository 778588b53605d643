"""One kernel on three devices, small enough to work out by hand."""

from itertools import product

CONFIGS = list(product((1, 2, 4), (2, 3)))  # unroll and num_stages
TIMES = {
    "Lab A": (100, 102, 120, 122, 200, 204),
    "Lab B": (40, 38, 23, 22, 21, 20),
    "Lab C": (330, 333, 300, 303, None, None),
}


def device_log(times=TIMES, sizes=(256,), names="unroll,num_stages"):
    """None failed, and 0 was not tried."""
    rows = [
        f"scan,{device},{size},{unroll},{stages}," + (f"ok,{time * size / 256}" if time else "no memory,")
        for device, own in times.items()
        for size in sizes
        for (unroll, stages), time in zip(CONFIGS, own, strict=True)
        if time != 0
    ]
    return "\n".join([f"operator,device,N,{names},status,time_us", *rows, ""])

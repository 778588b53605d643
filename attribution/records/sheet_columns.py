"""The columns by which a run sheet is recognised when it comes back."""

MARKER, BASELINE, STATUS, TIME = "retrotune_run", "is_baseline", "status", "time_us"

# Those that `measure` adds after the time. A sitting is one start of it, named by its moment.
PURPOSE, SITTING, BENCHMARK = TURN = "retrotune_purpose", "retrotune_sitting", "retrotune_benchmark"
HOST, MACHINE, TOOLCHAIN, CAUSE = "retrotune_host", "retrotune_device", "retrotune_toolchain", "retrotune_message"
MEASURED = (CAUSE, *TURN, HOST, MACHINE, TOOLCHAIN)
WARM_UP = "warm-up"

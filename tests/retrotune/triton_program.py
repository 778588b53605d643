"""A user's program, for a Python that has Triton. No GPU is needed: a launch compiles the kernel for an A100 instead.

Triton's own autotuner, compiler and errors are at work. Only the times are made up.
"""

import sys

import numpy as np
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

import retrotune

retrotune.record_triton(sys.argv[1])
launched = []


def do_bench(launch, quantiles):
    launch()
    time_ms = launched[-1]["n"] / launched[-1]["BLOCK"] / launched[-1]["num_warps"] / 1000
    return [time_ms, 0.9 * time_ms, 1.1 * time_ms]


def too_large(arguments):
    raise triton.runtime.errors.OutOfResources(200_000, 166_912, "shared memory")


CONFIGS = [
    *(triton.Config({"BLOCK": block}, num_warps=warps, pre_hook=len) for block in (64, 256) for warps in (2, 4)),
    triton.Config({"BLOCK": 512}, pre_hook=too_large),
    triton.Config({"BLOCK": 4096}),
]


@triton.autotune(configs=CONFIGS, key=["n"], do_bench=do_bench)
@triton.jit
def double(x, n, BLOCK: tl.constexpr):
    tl.static_assert(BLOCK <= 1024, "the block is too long")
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + places, 2 * tl.load(x + places, places < n), places < n)


def compile_only(x, n, BLOCK, num_warps, **others):
    source = ASTSource(double.fn, {"x": "*fp16", "n": "i32", "BLOCK": "constexpr"}, {"BLOCK": BLOCK})
    triton.compile(source, target=GPUTarget("cuda", 80, 32), options={"num_warps": num_warps})
    launched.append({"n": n, "BLOCK": BLOCK, "num_warps": num_warps})


double.fn.run = compile_only
for n in (1024, 4096, 1024):
    double[(1,)](np.zeros(n, np.float16), n=n)
print(triton.__version__, double.best_config.kwargs["BLOCK"])

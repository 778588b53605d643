"""Record an exhaustive Triton matmul sweep on shapes that are not powers of two.

Needs an NVIDIA GPU, PyTorch and Triton, which nothing else in the project does:

    python -m benchmarks.record_matmul ragged benchmarks/data/matmul-ragged.csv.gz
"""

import csv
import gzip
import itertools
import math
import multiprocessing
import random
import statistics
import sys
from typing import Any

import torch
import triton
import triton.language as tl

Shape = tuple[int, int, int]

# Layers of real models and awkward batch sizes. N and K are multiples of 16, as frameworks pad them.
LAYERS = [
    (7, 5120, 13824), (24, 11008, 4096), (48, 1536, 8960), (77, 768, 3072), (100, 1008, 2000), (130, 3584, 18944),
    (197, 2304, 768), (200, 208, 50000), (333, 4864, 896), (392, 80, 7200), (577, 1280, 5120), (640, 640, 640),
    (784, 336, 1200), (1000, 1008, 1008), (1100, 6912, 2560), (1500, 384, 1536), (1700, 1712, 176), (2100, 2320, 2400),
    (3000, 3008, 3008), (3136, 96, 864), (5000, 5008, 80), (6272, 576, 192), (12544, 48, 432), (50176, 144, 48),
]  # fmt: skip
PARAMETERS = ["BLOCK_M", "BLOCK_N", "BLOCK_K", "SPLIT_K", "num_warps", "num_stages"]
REPEATS = 5
FLUSH_BYTES = 256 << 20  # also keeps the GPU busy while the host queues the timed launch


@triton.jit(do_not_specialize=["M"])
def matmul_kernel(
    a: tl.tensor, b: tl.tensor, c: tl.tensor, M: tl.int32, N: tl.int32, K: tl.int32,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr, SPLIT_K: tl.constexpr,
) -> None:  # fmt: skip
    across = tl.cdiv(N, BLOCK_N)
    rows = tl.program_id(0) // across * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    columns = tl.program_id(0) % across * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    total = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for step in range(tl.cdiv(K, BLOCK_K * SPLIT_K)):
        depth = (step * SPLIT_K + tl.program_id(1)) * BLOCK_K + tl.arange(0, BLOCK_K)
        left = tl.load(a + rows * K + depth[None, :], (rows < M) & (depth[None, :] < K), 0.0)
        right = tl.load(b + depth[:, None] * N + columns, (depth[:, None] < K) & (columns < N), 0.0)
        total = tl.dot(left, right, total)
    if SPLIT_K == 1:
        tl.store(c + rows * N + columns, total.to(tl.float16), (rows < M) & (columns < N))
    else:
        tl.atomic_add(c + rows * N + columns, total.to(tl.float16), (rows < M) & (columns < N), sem="relaxed")


def random_shapes(seed: int, count: int = 16) -> list[Shape]:
    draw = random.Random(seed).uniform
    shapes = ((int(2 ** draw(2, 13.5)), 16 * int(2 ** draw(2, 9.5)), 16 * int(2 ** draw(2, 10))) for _ in range(1000))
    return [shape for shape in shapes if 3e7 < math.prod(shape) < 4e10][:count]


# Shapes, and the values of each parameter.
SWEEPS = {
    "ragged": (LAYERS, [[16, 32, 64, 128, 256], [32, 64, 128, 256], [32, 64, 128], [1, 3, 8], [4, 8], [2, 3, 5]]),
    "random": (
        random_shapes(7),
        [[16, 32, 64, 128], [16, 32, 64, 128, 256], [16, 32, 64, 128], [1, 2, 6], [2, 4, 8], [1, 4]],
    ),
}


def operands(m: int, n: int, k: int) -> tuple[Any, Any, Any]:
    a, b, c = (torch.randn(size, device="cuda", dtype=torch.float16) for size in [(m, k), (k, n), (m, n)])
    return a, b / k**0.5, c


def launch(a: Any, b: Any, c: Any, config: dict[str, int]) -> None:
    (m, k), n = a.shape, b.shape[1]
    if config["SPLIT_K"] > 1:
        c.zero_()
    grid = (triton.cdiv(m, config["BLOCK_M"]) * triton.cdiv(n, config["BLOCK_N"]), config["SPLIT_K"])
    matmul_kernel[grid](a, b, c, m, n, k, **config)


def build(config: dict[str, int]) -> str:
    """Compiles into Triton's cache, and returns the status."""
    try:
        launch(*operands(100, 1008, 2000), config)
    except triton.OutOfResources as error:
        return f"out of {error.name}"
    except triton.TritonError:
        return "compile error"
    return "ok"


def measure(tensors: tuple[Any, Any, Any], config: dict[str, int], flush: Any) -> list[float]:
    events = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(REPEATS)]
    for start, end in events:
        flush.zero_()
        start.record()
        launch(*tensors, config)
        end.record()
    torch.cuda.synchronize()
    return [round(start.elapsed_time(end) * 1000, 3) for start, end in events]


def sweep(shape: Shape, built: list[tuple[dict[str, int], str]]) -> list[list[Any]]:
    a, b, c = tensors = operands(*shape)
    reference, flush = a @ b, torch.empty(FLUSH_BYTES, device="cuda", dtype=torch.int8)
    rows = []
    for config, status in random.Random(sum(shape)).sample(built, len(built)):
        if status == "ok":
            launch(a, b, c.fill_(torch.nan), config)
            status = "ok" if torch.allclose(c, reference, atol=0.05, rtol=0.02) else "wrong result"
        time_us = statistics.median(measure(tensors, config, flush)) if status == "ok" else ""
        rows.append([*shape, *config.values(), status, time_us])
    return rows


def main() -> None:
    shapes, space = SWEEPS[sys.argv[1]]
    configs = [dict(zip(PARAMETERS, values, strict=True)) for values in itertools.product(*space)]
    with multiprocessing.get_context("spawn").Pool() as pool:
        built = list(zip(configs, pool.map(build, configs, chunksize=1), strict=True))
    print(torch.cuda.get_device_name(), "with Triton", triton.__version__, flush=True)
    with gzip.open(sys.argv[2], "wt", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["M", "N", "K", *PARAMETERS, "status", "time_us"])
        for shape in shapes:
            writer.writerows(sweep(shape, built))
            file.flush()
            print(shape, flush=True)


if __name__ == "__main__":
    main()

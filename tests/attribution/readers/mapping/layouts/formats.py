"""Sweeps as drawn tables, lines of text and JSON."""

# ruff: noqa: E501

import json

from tests.attribution.readers.mapping.layouts.writing import case, records, rows, sweep

MARKDOWN = "| tile | warps | Time |\n|---|:-:|--:|\n| 16 | 2 | **1.5 ms** |\n| 32 | `4` | 2500 us |\n| 64 | 4 | OOM |\n"
DRAWN = [
    case("markdown", "# Notes\n\nWe tried, at length, a few.\n\n" + MARKDOWN, 1500, "tile warps", trials=3, failed=1),
    case(
        "sections",
        f"## M=512\n{MARKDOWN}\n## M=1024\n{MARKDOWN}\n## Best\n{MARKDOWN}",
        1500,
        "tile warps",
        "M",
        trials=6,
        failed=2,
    ),
    case(
        "other tables",
        "| GPU | SMs |\n|---|---|\n| A100 | 108 |\n\n" + MARKDOWN,
        1500,
        "tile warps",
        trials=3,
        failed=1,
    ),
    case("no outer bars", "tile | time_ms\n--- | ---\n16 | 1.5\n32 | 2.5\n", 1500, "tile", trials=2),
    case(
        "box",
        "+------+---------+\n| tile | time_ms |\n+======+=========+\n| 16 | 1.5 |\n+------+---------+\n| 32 | 2.5 |\n+------+---------+\n",
        1500,
        "tile",
        trials=2,
    ),
    case(
        "rich",
        "┏━━━━━━┳━━━━━━━━━┓\n┃ tile ┃ time_ms ┃\n┡━━━━━━╇━━━━━━━━━┩\n│ 16   │ 1.5     │\n│ 32   │ 2.5     │\n└──────┴─────────┘\n",
        1500,
        "tile",
        trials=2,
    ),
]
TEXT = [
    case("pairs", sweep("Starting sweep", "BM={a} warps={b} time={t}ms"), 1500, "BM warps", trials=9),
    case("commas", sweep("", "BM={a}, warps={b}, time_ms={t}, tflops={u}"), 1500, "BM warps", trials=9),
    case(
        "colons", sweep("", "Block size: {a}, Unroll: {b}, Elapsed time: {t} ms"), 1500, "Block_size Unroll", trials=9
    ),
    case(
        "logger",
        sweep("", "2025-03-01 10:00:0{i},123 INFO tune.py:41 [{i}/9] BM={a} warps={b} -> {t} ms ({u} TFLOPS)"),
        1500,
        "BM warps",
        trials=9,
    ),
    case("python dict", sweep("", "config {{'BM': {a}, 'warps': {b}}} took {t} ms"), 1500, "BM warps", trials=9),
    case(
        "lines of a block",
        sweep("GPU: NVIDIA A100 80GB", "BM = {a}\nwarps = {b}\nTime: {t} ms\nGFLOPS: {u}\n"),
        1500,
        "BM warps",
        trials=9,
        device="NVIDIA A100 80GB",
    ),
    case(
        "shape headers",
        sweep("=== M=512 N=64 ===", "BM={a} warps={b}: {t} ms")
        + sweep("=== M=1024 N=64 ===", "BM={a} warps={b}: {t} ms"),
        1500,
        "BM warps",
        "M N",
        workloads=2,
    ),
    case("mixed units", rows("BM=16 time=1.2 ms", "BM=32 time=950 us"), 950, "BM"),
    case(
        "failure on the line",
        rows("BM=16 warps=2 -> 1.5 ms", "BM=32 warps=2 -> FAILED: out of resources", "BM=64 warps=2 -> 2.5 ms"),
        1500,
        "BM warps",
        trials=3,
        failed=1,
    ),
    case(
        "failure below",
        rows(
            "Testing BM=16",
            "  time: 2.5 ms",
            "Testing BM=32",
            "  RuntimeError: out of memory",
            "Testing BM=64",
            "  time: 1.5 ms",
        ),
        1500,
        "BM",
        trials=3,
        failed=1,
    ),
    case(
        "wrong result below",
        rows("BM=16", "time: 2.5 ms", "check: PASS", "BM=32", "time: 0.5 ms", "check: FAIL"),
        2500,
        "BM",
        trials=2,
        failed=1,
    ),
    case("verdict at the end", rows("BM=16 2.5 ms PASS", "BM=32 0.5 ms FAIL"), 2500, "BM", trials=2, failed=1),
    case(
        "closing best",
        sweep("", "BM={a} warps={b} time={t}ms") + "Best config: BM=16 warps=2 time=1.5ms\n",
        1500,
        "BM warps",
        trials=9,
    ),
    case("numbered names", sweep("", "tile1={a} tile2={b} time={t}ms"), 1500, "tile1 tile2", trials=9),
    case("numbered lines", sweep("", "tile1={a}\ntile2={b}\ntime={t}ms"), 1500, "tile1 tile2", trials=9),
    case("runs below", sweep("", "BM={a} warps={b}\n  run 1: {t} ms\n  run 2: {t} ms"), 1500, "BM warps", trials=18),
    case("tuples", sweep("", "block=({a}, {b}) dtype=fp16 latency={t}us"), 1.5, "block_1 block_2", dtype="fp16"),
    case("flags", sweep("", "./bench --tile {a} --warps={b}\n{t} ms"), 1500, "tile warps", trials=9),
    case("colours", sweep("", "\x1b[32mBM={a}\x1b[0m warps={b} time={t}ms"), 1500, "BM warps", trials=9),
    case(
        "chinese text",
        sweep("算子名称：MatMul", "分块={a}，核数={b}，耗时：{t}毫秒"),
        1500,
        "分块 核数",
        operator="MatMul",
    ),
]
NESTED = [
    {"config": {"BM": row["BM"], "warps": row["warps"]}, "result": {"time_ms": row["time_ms"]}} for row in records()
]
JSON = [
    case("records", records(), 1500, "BM warps", trials=4),
    case("nested", NESTED, 1500, "BM warps", trials=4),
    case(
        "wrapped",
        {"device": "A100", "M": 512, "best": records()[0], "space": {"BM": [16, 32]}, "results": records()},
        1500,
        "BM warps",
        "M",
        trials=4,
        device="A100",
    ),
    case(
        "shape as key",
        {"1,1024,4096": records(), "8,1024,4096": records()},
        1500,
        "BM warps",
        "shape_1 shape_2 shape_3",
        workloads=2,
    ),
    case("pairs as key", {"M=1,N=64": records(), "M=8,N=64": records()}, 1500, "BM warps", "M N", workloads=2),
    case("operator as key", {"softmax": records(), "matmul": records()}, 1500, "BM warps", "case", workloads=2),
    case(
        "groups",
        [{"shape": {"M": m, "N": 64}, "trials": NESTED} for m in (1, 8)],
        1500,
        "BM warps",
        "M N",
        workloads=2,
        trials=8,
    ),
    case(
        "winners by size",
        {str(m): row for m, row in zip((1, 8, 64, 512), records(), strict=True)},
        1500,
        "BM warps",
        "size",
        workloads=4,
    ),
    case(
        "config as key",
        {"times_ms": {"BM=16,warps=2": 1.5, "BM=32,warps=2": 2.5, "BM=64,warps=2": None}},
        1500,
        "BM warps",
        trials=3,
        failed=1,
    ),
    case(
        "config as key of records",
        {"(16, 2)": {"ms": 1.5}, "(32, 2)": {"ms": 2.5}},
        1500,
        "config_1 config_2",
        trials=2,
    ),
    case("columns", {"BM": [16, 32], "time_ms": [1.5, 2.5]}, 1500, "BM", trials=2),
    case("pandas default", {"BM": {"0": 16, "1": 32}, "time_ms": {"0": 1.5, "1": 2.5}}, 1500, "BM", trials=2),
    case(
        "pandas split",
        {"columns": ["BM", "time_ms"], "index": [0, 1], "data": [[16, 1.5], [32, 2.5]]},
        1500,
        "BM",
        trials=2,
    ),
    case(
        "config and time pairs", {"unit": "ms", "results": [[{"BM": 16}, 1.5], [{"BM": 32}, 2.5]]}, 1500, "BM", trials=2
    ),
    case(
        "failures beside",
        {"results": records(), "failed": [{"BM": 64, "warps": 2}]},
        1500,
        "BM warps",
        trials=5,
        failed=1,
    ),
    case("infinity", [*records(), {"BM": 64, "warps": 2, "time_ms": float("inf")}], 1500, "BM warps", failed=1),
    case(
        "list of repeats",
        [{"BM": 16, "times_us": [1.0, 2.0]}, {"BM": 32, "times_us": [3.0, 4.0, 5.0]}, {"BM": 64, "times_us": []}],
        1.5,
        "BM",
        failed=1,
        repeats=3,
    ),
    case(
        "statistics", [{"BM": a, "latency_ms": {"mean": a / 10, "std": 0.1, "min": 0.2}} for a in (16, 32)], 1600, "BM"
    ),
    case("lines", rows(*map(json.dumps, NESTED)), 1500, "BM warps", trials=4),
    case(
        "lines under a header",
        rows('{"gpu": "A100", "M": 512}', *map(json.dumps, records())),
        1500,
        "BM warps",
        "M",
        trials=4,
    ),
    case("lines in a log", rows("warming up", *map(json.dumps, records()), "done"), 1500, "BM warps", trials=4),
]

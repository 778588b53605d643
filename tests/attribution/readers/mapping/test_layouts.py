"""Tables as different people write them. Each case states what a reader of the file would say it holds."""

# ruff: noqa: E501

import json

import numpy as np
import pytest

from attribution.readers.options import ReadOptions
from attribution.readers.registry import read
from attribution.readers.source import Source


def case(name, text, best, params, shape="", trials=None, failed=0, **more):
    text = text if isinstance(text, str) else json.dumps(text, indent=1)
    return pytest.param(
        text, {"best": best, "params": params, "shape": shape, "trials": trials, "failed": failed} | more, id=name
    )


def rows(*lines):
    return "\n".join(lines) + "\n"


def grid(header, line):
    """A 3 x 3 sweep of a and b, in which the time t is 1.5 at best."""
    cells = [(a, b) for a in (16, 32, 64) for b in (2, 4, 8)]
    return rows(header, *(line(a=a, b=b, t=1.5 + 0.25 * i, i=i) for i, (a, b) in enumerate(cells)))


def sweep(header, template):
    return grid(
        header, lambda a, b, t, i: template.format(a=a, b=b, t=t, i=i, ab=a * b, u=round(9 / t, 3), us=t * 1000)
    )


def records(**fields):
    return [{"BM": a, "warps": b, "time_ms": a / 16 + 0.5 * b - 0.5} | fields for a in (16, 32) for b in (2, 4)]


TIMES = [
    case(header, sweep(f"tile,warps,{header}", "{a},{b},{t}"), best, "tile warps")
    for header, best in {
        "ms": 1500,
        "Time [s]": 1.5e6,
        "GPU Time (sec)": 1.5e6,
        "latency/us": 1.5,
        "kernelTimeNs": 0.0015,
        "AVGTIMEMS": 1500,
        "t_ms": 1500,
        "time (µs)": 1.5,
        "Task Duration(us)": 1.5,
        "p50_ms": 1500,
        "ms_per_iter": 1500,
        "ms/iter": 1500,
        "elapsed_seconds": 1.5e6,
        "平均耗时（毫秒）": 1500,
        "执行时间(us)": 1.5,
        "FPS": 1e6 / 3.5,
        "images/sec": 1e6 / 3.5,
        "tokens_per_second": 1e6 / 3.5,
        "帧率": 1e6 / 3.5,
    }.items()
]
DECOYS = [
    case(
        "compile and reference",
        sweep("tile,warps,compile_time_s,torch_ms,time_ms", "{a},{b},0.{i}1,0.9,{t}"),
        1500,
        "tile warps",
    ),
    case("cpu and gpu", sweep("tile,warps,CPU Time (ms),GPU Time (ms)", "{a},{b},{u},{t}"), 1500, "tile warps"),
    case(
        "copies",
        sweep("tile,warps,h2d_ms,kernel_ms,d2h_ms,total_ms", "{a},{b},0.1{i},{t},0.2{i},9.{i}"),
        1500,
        "tile warps",
    ),
    case(
        "statistics",
        sweep("tile,warps,min_ms,max_ms,std_ms,median_ms,p99_ms", "{a},{b},1.{i},9.{i},0.0{i},{t},8.{i}"),
        1500,
        "tile warps",
    ),
    case("two units", sweep("tile,warps,time_ms,time_us", "{a},{b},{t},{us}"), 1500, "tile warps"),
    case(
        "library beside ours",
        sweep("tile,warps,cublas_ms,triton_ms,speedup", "{a},{b},0.9,{t},{u}"),
        1500,
        "tile warps",
    ),
    case(
        "bookkeeping",
        sweep(
            "trial,timestamp,seed,tile,warps,warmup,iters,time_ms,log",
            "{i},2025-01-0{i} 10:00:00,7,{a},{b},5,20,{t},/tmp/{i}.log",
        ),
        1500,
        "tile warps",
    ),
    case("pandas index", sweep(",tile,warps,time_ms", "{i},{a},{b},{t}"), 1500, "tile warps"),
    case(
        "outcomes",
        sweep(
            "tile,warps,regs,smem_kb,occupancy,time_ms,max_abs_err,checksum", "{a},{b},{a},{ab},0.{b},{t},1e-{b},4.5"
        ),
        1500,
        "tile warps",
    ),
    case(
        "derived threads",
        sweep("block_x,block_y,threads_per_block,time_ms", "{a},{b},{ab},{t}"),
        1500,
        "block_x block_y",
    ),
    case("unknown result", sweep("tile,warps,time_ms,lds_use,foo", "{a},{b},{t},{ab},{i}"), 1500, "tile warps"),
    case("label of the rest", sweep("name,BM,warps,time_ms", "k_{a}_{b},{a},{b},{t}"), 1500, "BM warps"),
    case("unknown names", sweep("alpha,zeta,time_ms", "{a},{b},{t}"), 1500, "alpha zeta"),
    case("time first", sweep("time_ms,alpha,zeta", "{t},{a},{b}"), 1500, "alpha zeta"),
    case("sorted keys", sweep("block,time_ms,unroll", "{a},{t},{b}"), 1500, "block unroll"),
    case("unit column", sweep("tile,warps,real_time,cpu_time,time_unit", "{a},{b},{t},{u},us"), 1.5, "tile warps"),
    case(
        "unit from flops",
        rows("M,N,K,tile,time,gflops", "1000,1000,1000,16,2.0,1000", "1000,1000,1000,32,4.0,500"),
        2000,
        "tile",
        "M N K",
    ),
    case(
        "flops alone", rows("M,N,K,tile,TFLOPS", "1000,1000,1000,16,2.0", "1000,1000,1000,32,4.0"), 500, "tile", "M N K"
    ),
    case(
        "switch named like a result",
        rows("shared_mem,block,time_ms", "0,32,2.5", "1,32,1.5", "0,64,3.5", "1,64,2.25"),
        1500,
        "shared_mem block",
    ),
    case(
        "repeat columns",
        sweep("tile,warps,run1_ms,run2_ms,run3_ms", "{a},{b},{t},{t},4.5"),
        2500,
        "tile warps",
        repeats=3,
    ),
    case(
        "chinese repeats",
        sweep("分块大小,线程数,第1次(ms),第2次(ms),平均(ms)", "{a},{b},{t},{t},{t}"),
        1500,
        "分块大小 线程数",
        repeats=2,
    ),
    case("repeats in a cell", sweep("tile,warps,times_ms", '{a},{b},"[{t}, 2.5]"'), 2000, "tile warps", repeats=2),
]
SHAPES = [
    case("prefixes", sweep("M,N,K,BM,tile_n,time_ms", "512,512,64,{a},{b},{t}"), 1500, "BM tile_n", "M N K"),
    case(
        "attention",
        sweep(
            "dtype,batch,num_heads,q_len,head_dim,is_causal,block_m,num_warps,run_time_ms",
            "fp16,1,8,512,64,True,{a},{b},{t}",
        ),
        1500,
        "block_m num_warps",
        "batch num_heads q_len head_dim is_causal",
        dtype="fp16",
    ),
    case(
        "sizes",
        sweep("matrix_size,kernel_size,block_size,work_group_size,time_ms", "512,3,{a},{b},{t}"),
        1500,
        "block_size work_group_size",
        "matrix_size kernel_size",
    ),
    case(
        "chinese",
        sweep("算子,输入形状,数据类型,核数,baseM,耗时(us),是否正确", "Add,8x128,float16,{b},{a},{t},是"),
        1.5,
        "核数 baseM",
        "shape",
        operator="Add",
    ),
    case("packed mnk", sweep("MxNxK,tile,warps,time_ms", "64x128x256,{a},{b},{t}"), 1500, "tile warps", "M N K"),
    case(
        "variants",
        rows("kernel,N,time_ms", "naive,512,9.5", "tiled,512,2.5", "naive,1024,70.5", "tiled,1024,19.5"),
        2500,
        "kernel",
        "N",
    ),
    case(
        "operators",
        rows("kernel,block,time_ms", "bfs,32,9.5", "bfs,64,2.5", "fft,32,70.5", "fft,64,19.5"),
        2500,
        "block",
        operator="bfs",
    ),
    case(
        "devices",
        rows("gpu,block,time_ms", "A100,32,9.5", "A100,64,2.5", "H100,32,4.5", "H100,64,1.5"),
        1500,
        "block",
        workloads=2,
    ),
    case(
        "batch for throughput",
        rows("model,batch_size,precision,FPS", "yolo,1,fp32,100", "yolo,8,fp32,250", "yolo,8,fp16,500"),
        2000,
        "batch_size precision",
        "model",
    ),
    case(
        "title",
        "GEMM sweep, M=512, N=256, K=64\nGPU: A100\n\n" + sweep("tile,warps,time_ms", "{a},{b},{t}"),
        1500,
        "tile warps",
        "M N K",
        device="A100",
    ),
    case("unit in the title", "# all times in us\n" + sweep("tile,warps,time", "{a},{b},{t}"), 1.5, "tile warps"),
    case(
        "warm-up repeat",
        rows("tile,rep,time_ms", "16,0,15", "16,1,1.5", "32,0,25", "32,1,2.5"),
        1500,
        "tile",
        workloads=1,
    ),
]
PACKED = [
    case("dict", sweep("config,time_ms", "\"{{'BM': {a}, 'warps': {b}}}\",{t}"), 1500, "BM warps"),
    case("json in a cell", sweep("params,time_ms", '"{{""BM"": {a}, ""on"": true}}",{t}'), 1500, "BM on"),
    case(
        "triton text",
        sweep("config,time_ms", '"BM: {a}, num_warps: {b}, maxnreg: None",{t}'),
        1500,
        "BM num_warps maxnreg",
    ),
    case("call", sweep("cfg,time_ms", '"Config(tiles=[{a}, 8], warps={b})",{t}'), 1500, "tiles warps"),
    case("dimensions", sweep("tile,time_ms", "{a}x{a}x{b},{t}"), 1500, "tile_m tile_n tile_k"),
    case("tuple", sweep("block,time_ms", '"({a}, {b})",{t}'), 1500, "block_1 block_2"),
    case("tuple without quotes", sweep("block,time_ms", "({a}, {b}),{t}"), 1500, "block_1 block_2"),
    case("label", sweep("kernel,time_ms", "gemm_BM{a}_W{b},{t}"), 1500, "BM W kind"),
    case("units in cells", rows("tile,Time", "16,1.2 ms", "32,950 us", "64,0.003 s"), 950, "tile"),
    case("spread in cells", rows("tile,time (ms)", "16,1.2 ± 0.1", "32,1.1 ± 0.2"), 1100, "tile"),
    case("thousands", rows("N,tile,time_us", '"1,024",16,"1,200.5"', '"1,024",32,"2,100.25"'), 1200.5, "tile", "N"),
]
FAILURES = [
    case(
        f"time {cell or 'empty'}",
        rows("tile,warps,time_ms", "16,2,2.5", f"32,2,{cell}", "64,4,1.5"),
        1500,
        "tile warps",
        trials=3,
        failed=1,
    )
    for cell in ("", "0.0", "-1", "1e9", "999999", "inf", "NaN", "N/A", "None", "RUN FAILED", "OOM", "3.4e38", "失败")
] + [
    case(
        f"{name} {bad}",
        rows(f"tile,time_ms,{name}", f"16,2.5,{good}", f"32,0.5,{bad}", f"64,1.5,{good}"),
        1500,
        "tile",
        trials=3,
        failed=1,
    )
    for name, good, bad in [
        ("correct", "True", "False"),
        ("Valid", "1", "0"),
        ("passed", "yes", "no"),
        ("status", "ok", "wrong_result"),
        ("status", "0", "139"),
        ("Result", "PASS", "FAIL"),
        ("verification", "✅", "❌"),
        ("accuracy", "PASS", "FAIL"),
        ("error", "", "illegal memory access"),
        ("exit_code", "0", "1"),
        ("failed", "false", "true"),
        ("mismatches", "0", "12"),
        ("allclose", "TRUE", "FALSE"),
        ("notes", "", "output mismatch"),
        ("状态", "成功", "失败"),
        ("精度", "通过", "不通过"),
    ]
]
BROKEN = [
    case("semicolons", rows("tile;time_ms;status", "16;2,5;ok", "32;FAIL;x", "64;1,5;ok"), 1500, "tile", failed=1),
    case("tabs", sweep("tile\twarps\ttime_ms", "{a}\t{b}\t{t}"), 1500, "tile warps"),
    case("spaces after commas", sweep("tile, warps, time_ms", "{a}, {b}, {t}"), 1500, "tile warps"),
    case("trailing comma", sweep("tile,warps,time_ms", "{a},{b},{t},"), 1500, "tile warps"),
    case("header again", sweep("tile,warps,time_ms", "{a},{b},{t}") * 2, 1500, "tile warps", trials=18),
    case(
        "footer",
        sweep("tile,warps,time_ms", "{a},{b},{t}") + "\nBest: tile 16\naverage,,2.5\n",
        1500,
        "tile warps",
        trials=9,
    ),
    case("unit row", rows("tile,warps,time", ",,ms", "16,2,1.5", "32,2,2.5"), 1500, "tile warps", trials=2),
    case("duplicate names", sweep("tile,tile,time_ms", "{a},{b},{t}"), 1500, "tile tile.1"),
    case(
        "build output",
        rows("tile,time_ms,stderr", '16,1.5,""', '32,,"error: a,b\nline 2"', '64,2.5,""'),
        1500,
        "tile",
        trials=3,
        failed=1,
    ),
    case("one row", rows("tile,warps,time_ms", "16,2,1.5"), 1500, "tile warps"),
    case("savetxt", sweep("# tile warps time_ms", "{a} {b} {t}"), 1500, "tile warps"),
    case(
        "aligned", sweep("Block Size   Warps   Time (ms)\n" + "-" * 30, "{a:10} {b:7} {t:11}"), 1500, "Block_Size Warps"
    ),
    case("printed frame", sweep("   tile  warps  time_ms", "{i}    {a}      {b}     {t}"), 1500, "tile warps"),
    case("bars without a rule", sweep("tile | warps | time_ms", "{a} | {b} | {t}"), 1500, "tile warps"),
]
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


LAUNCHES = [
    (op, n, b, w)
    for op in ("vector_add", "block_sum")
    for n in (10_000, 1_000_003)
    for b in (128, 256, 1024)
    for w in (4, 8)
]
HARNESS = rows(
    "kernel,kernel_version,n,gpu,block_size,num_warps,grid,search_algorithm,trials,compiled,correct,status,first_call_ms,latency_ms,latency_min_ms,spread_pct,bandwidth_gbs,error_type,rank,run",
    *(
        f"{op},1,{n},T4,{b},{w},{-(-n // b)},exhaustive,5,True,True,ok,2.{i},{1.5 + i * 5 % 7},1.25,3.{i},{17 / (1.5 + i * 5 % 7):.3f},,{i % 6},1"
        for i, (op, n, b, w) in enumerate(LAUNCHES)
    ),
)
MIXED = [
    case("numbered parameters", sweep("p1,p2,p10,time_ms,p99", "{a},{b},1,{t},9.{i}"), 1500, "p1 p2 p10"),
    case("uneven indents", "| tile | time_ms |\n|--|--|\n  | 16 | 1.5 |\n| 32 | 2.5 |\n", 1500, "tile", trials=2),
    case(
        "grid from size",
        sweep("Block Size,Grid Size,Array Size,time_ms", "{a},{b},{ab},{t}"),
        1500,
        "Block_Size",
        "Array Size",
    ),
    case("best beside each", sweep("config,best_config,time_ms", "BM={a} w={b},BM=16 w=2,{t}"), 1500, "BM w"),
    case(
        "initials", sweep("TS,WIDTH,size,when,time_ms", "{a},{b},1024,2025-03-0{i} 10:00,{t}"), 1500, "TS WIDTH", "size"
    ),
    case("no signs", sweep("", "TILE {a} UNROLL {b} time {t} ms"), 1500, "TILE UNROLL", trials=9),
    case(
        "bare tuples", rows("(16, 2): 1.5 ms", "(32, 2): 2.5 ms", "(64, 2): OOM"), 1500, "config_1 config_2", failed=1
    ),
    case(
        "numbers in brackets",
        sweep(
            "",
            "{i}/9: BK={a} TM={b}\ndimensions(m=n=k) 128\nAverage elapsed time: ({t}) ms, performance: (  {u}) GFLOPS. size: (128).",
        ),
        1500,
        "BK TM",
        "size",
        trials=9,
    ),
    case(
        "sizes under labels",
        {"unit": "ms", "BM16_BN32": {"512": 1.5, "1024": 3.5}, "BM32_BN32": {"512": 1.75, "1024": 3.25}},
        1500,
        "BM BN",
        "size",
    ),
    case(
        "other events",
        rows(
            *(json.dumps(row | {"event": "trial"}) for row in records()),
            json.dumps(records(event="best")[0]),
            '{"event": "done"}',
        ),
        1500,
        "BM warps",
        trials=4,
    ),
    case(
        "sections of a table",
        "M=512, N=64\n"
        + sweep("tile,warps,time_ms", "{a},{b},{t}")
        + "\nM=1024, N=64\n"
        + sweep("tile,warps,time_ms", "{a},{b},{t}"),
        1500,
        "tile warps",
        "M N",
        trials=18,
        workloads=2,
    ),
    case(
        "one operator in two cases",
        rows("kernel,tile,time_ms", "gemm,16,2.5", "GEMM,32,1.5", "gemm,64,3.5"),
        1500,
        "tile",
        operator="gemm",
        workloads=1,
    ),
    case("total row", rows("op,tile,time_ms", "add,16,2.5", "add,32,1.5", "Total,48,4.0"), 1500, "tile", trials=2),
    case("full-width digits", rows("tile,time_ms", "１６,２．５", "16,2.6", "32,~1.5"), 1500, "tile"),
    case(
        "shape of a matmul",
        sweep("op,shape,tile,warps,time_ms", "MatMul,64x128x256,{a},{b},{t}"),
        1500,
        "tile warps",
        "M N K",
    ),
    case("a full harness", HARNESS, 1500, "block_size num_warps", "n", workloads=4),
    case(
        "short statistics",
        sweep(
            "label,BLOCK_M,NUM_KSPLIT,cache_modifier,grid,best_us,med_us,rel_err,status",
            "c{i},{a},{b},.cg,{ab},1.{i},{t},0.001,ok",
        ),
        1.5,
        "BLOCK_M NUM_KSPLIT cache_modifier",
    ),
    case(
        "kernel and variant",
        rows(
            "kernel,variant,size,block_size,time_ms,throughput,notes",
            "softmax,naive,64x128,256,2.5,10.5,RTX3080",
            "softmax,online,64x128,256,1.5,17.5,RTX3080",
            "softmax,online,64x128,512,1.75,15.5,RTX3080",
        ),
        1500,
        "variant block_size",
        "size",
        operator="softmax",
    ),
    case(
        "perf counters",
        sweep("block_size,ways,time_ms,cycles,instructions,cache_misses", "{a},{b},{t},1{i}000,2{i}000,3{i}00"),
        1500,
        "block_size ways",
    ),
    case(
        "task column",
        sweep("task,N,num_streams,block_size,time_ms,gflops", "task2b,512,{b},{a},{t},{u}"),
        1500,
        "num_streams block_size",
        "task N",
    ),
    case(
        "numbered cases",
        sweep(
            "case_id,B,H_q,S_q,D,is_persistent,block,warmup,latency_us,io_bw_gbps", "{i},1,8,512,{a},1,{b},5,{t},{u}"
        ),
        1.5,
        "block",
        "B H_q S_q D is_persistent",
    ),
    case(
        "launch geometry",
        sweep("grid_x,block_x,shared_mem,occupancy,time_ms", "{b},{a},0,0.{b},{t}"),
        1500,
        "grid_x block_x",
    ),
    case(
        "predictions",
        sweep("size,packing,unroll,time_ms,gflops,predicted_cycles,max_error", "512,{a},{b},{t},{u},1{i}00,0"),
        1500,
        "packing unroll",
        "size",
    ),
    case(
        "layers",
        sweep("layer,batch,IN,OUT,latency_ms,weight_MB,BLOCK_M,warps", "q_proj,128,2048,2048,{t},8.00,{a},{b}"),
        1500,
        "BLOCK_M warps",
        "layer batch IN OUT",
    ),
    case(
        "numbered configurations",
        sweep("| 配置 | BLOCK_M | num_warps | 时间 (ms) |\n|--|--|--|--|", "| Config {i} | {a} | {b} | {t} |"),
        1500,
        "BLOCK_M num_warps",
    ),
    case(
        "rules without bars",
        rows(
            "-" * 30,
            "Config | Time (ms) | Speedup",
            "-" * 30,
            "128x64 | 3.5 | 1.00x",
            "64x64  | 1.5 | 2.33x",
            "-" * 30,
            "Best Config: 64x64",
        ),
        1500,
        "Config_1 Config_2",
        trials=2,
    ),
    case(
        "aligned with units",
        rows(
            "Matrix Dimension: 4096 x 4096",
            "   TILE_SIZE    Shared Mem    Time (ms)    Status",
            "-" * 50,
            "          16          2 KB         2.50        OK",
            "          32          8 KB         1.50        OK",
            "         128        128 KB            -   TOO LARGE",
        ),
        1500,
        "TILE_SIZE",
        "Matrix Dimension",
        trials=3,
        failed=1,
    ),
    case(
        "aligned failure",
        rows("tile warps time_ms", "16 2 1.5", "32 2 FAILED to launch", "64 2 2.5"),
        1500,
        "tile warps",
        trials=3,
        failed=1,
    ),
    case(
        "a column for each value",
        rows("N,block32_ms,block64_ms,block128_ms", "512,2.5,1.5,", "1024,9.5,7.5,8.5"),
        1500,
        "block",
        "N",
        trials=6,
        failed=1,
    ),
    case(
        "a column for each size",
        rows("tile,N=512 (ms),N=1024 (ms)", "16,2.5,9.5", "32,1.5,7.5"),
        1500,
        "tile",
        "N",
        trials=4,
    ),
    case(
        "fractions as parameters",
        sweep("split_ratio,cache_fraction,time_ms", "0.{a},0.{b},{t}"),
        1500,
        "split_ratio cache_fraction",
    ),
    case(
        "memory as a choice",
        rows("memory,block,time_ms", "global,32,2.5", "shared,32,1.5", "global,64,3.5", "shared,64,2.25"),
        1500,
        "memory block",
    ),
    case("register cap", sweep("max_regs,min_blocks,time_ms", "{a},{b},{t}"), 1500, "max_regs min_blocks"),
    case("clock as a choice", sweep("freq_mhz,power_limit_w,time_ms", "{a}0,{b}0,{t}"), 1500, "freq_mhz power_limit_w"),
    case(
        "iterations as a choice",
        sweep("iters_per_thread,k_iters,time_ms", "{a},{b},{t}"),
        1500,
        "iters_per_thread k_iters",
    ),
    case("a size that is tuned", rows("N,page_size,time_ms", "512,16,2.5", "512,32,1.5"), 1500, "page_size", "N"),
    case(
        "ascend tiling",
        sweep(
            "M,singleCoreM,depthA1,stepKa,dbL0C,usedCoreNum,aicore_time(us),aic_mac_ratio",
            "512,{a},{b},2,1,20,{t},0.{a}",
        ),
        1.5,
        "singleCoreM depthA1 stepKa dbL0C usedCoreNum",
        "M",
    ),
    case(
        "mobile",
        sweep(
            "model,backend,threads,lws,precision,avg(ms),min(ms),max(ms)",
            "mobilenet,opencl,{b},{a},fp16,{t},1.0{i},9.{i}",
        ),
        1500,
        "threads lws",
        "model",
    ),
    case(
        "serving",
        sweep("max_num_seqs,tensor_parallel,throughput_tok_s", "{a},{b},{t}"),
        1e6 / 3.5,
        "max_num_seqs tensor_parallel",
    ),
    case(
        "a tuner's prefixes",
        sweep("trial_id,config/tile,config/unroll,latency_ms,time_total_s,done", "t{i},{a},{b},{t},1{i}.5,True"),
        1500,
        "tile unroll",
    ),
    case(
        "flags and keywords",
        rows("flags,schedule,seconds", "-O2,static,2.5", "-O3,static,1.5", "-O3 -ffast-math,dynamic,1.75"),
        1.5e6,
        "flags schedule",
    ),
    case(
        "google benchmark",
        {
            "context": {"num_cpus": 8, "caches": [{"level": 1, "size": 32768}]},
            "benchmarks": [
                {
                    "name": f"BM_gemm/tile:{a}/unroll:{b}",
                    "run_type": "iteration",
                    "iterations": 100 + a,
                    "real_time": a / 10 + b,
                    "cpu_time": a / 9,
                    "time_unit": "us",
                }
                for a in (16, 32)
                for b in (1, 2)
            ],
        },
        2.6,
        "tile unroll",
    ),
    case(
        "sizes before a colon",
        sweep("", "M=512 tile={a}x{b}: {t} ms, {u} GFLOPS"),
        1500,
        "tile_m tile_n",
        "M",
        trials=9,
    ),
    case(
        "bars in a log",
        sweep("", "cfg {i:3} | BM={a:<3} W_N={b} | {t:8.3f} ms | {u:6.1f} TFLOP/s"),
        1500,
        "BM W_N",
        trials=9,
    ),
    case(
        "echoed twice",
        sweep("", "Trying BM={a} warps={b}\nBM={a} warps={b} time={t}ms best_so_far=1.5ms"),
        1500,
        "BM warps",
        trials=9,
    ),
    case(
        "a marked baseline", rows("baseline BM=16 time=2.5ms", "BM=32 time=1.5ms"), 1500, "BM", baseline=[True, False]
    ),
    case("a noted baseline", rows("BM,time_ms,note", "16,2.5,default", "32,1.5,"), 1500, "BM", baseline=[True, False]),
    case(
        "a baseline object",
        {"baseline": {"BM": 16, "warps": 4}, "results": records()},
        1500,
        "BM warps",
        baseline=[False, True, False, False],
    ),
]


@pytest.mark.parametrize(
    ("text", "expected"), TIMES + DECOYS + SHAPES + PACKED + FAILURES + BROKEN + DRAWN + TEXT + JSON + MIXED
)
def test_it_is_read_with_no_options(text, expected):
    trials = read(Source("log", text.encode()), ReadOptions())

    found = {
        "best": pytest.approx(np.nanmin(trials.time_us)),
        "params": " ".join(name.replace(" ", "_") for name in trials.params),
        "shape": " ".join(trials.shape),
        "trials": len(trials) if expected["trials"] else None,
        "failed": int((~trials.ran).sum()),
        "baseline": None if trials.is_baseline is None else trials.is_baseline.tolist(),
        "workloads": trials.workload_count(),
        "repeats": None if trials.repeats_us is None else trials.repeats_us.shape[1],
        **{name: getattr(trials, name).value(0) for name in ("operator", "dtype", "device")},
    }
    assert {name: found[name] for name in expected} == expected

"""Logs with several habits at once."""

# ruff: noqa: E501

import json

from tests.attribution.readers.mapping.layouts.writing import case, records, rows, sweep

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

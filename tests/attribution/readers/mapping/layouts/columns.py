"""Tables whose columns are named, packed or filled in different ways."""

from tests.attribution.readers.mapping.layouts.writing import case, rows, sweep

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

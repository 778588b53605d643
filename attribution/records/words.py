"""A column's name as plain English words, whatever its case, punctuation or language."""

import re
import unicodedata
from functools import lru_cache

CHINESE = {
    "time": "耗时 时间 用时 时延 延迟 延时 时长",
    "timestamp": "时间戳 日期 开始时间 结束时间",
    "s": "秒",
    "ms": "毫秒",
    "us": "微秒 祍",  # in GBK the second has the bytes that "µs" has in Windows-1252
    "ns": "纳秒",
    "w": "瓦",
    "cycles": "周期 周期数 时钟周期",
    "fps": "帧率 帧每秒 帧/秒",
    "throughput": "吞吐 吞吐量 吞吐率 算力",
    "bandwidth": "带宽",
    "perf": "性能",
    "score": "得分 分数",
    "mean": "平均 均值 平均值",
    "median": "中位 中位数",
    "min": "最小 最短 最小值",
    "max": "最大 最长 最大值",
    "best": "最优 最佳 最快",
    "std": "标准差 方差 波动",
    "total": "总 总计 合计",
    "exec": "执行 运行 计算",
    "kernel": "核函数 内核",
    "compile": "编译 调优 搜索",
    "baseline": "基线 基准 默认 优化前 调优前 原始",
    "tuned": "优化后 调优后",
    "ref": "标杆 参考",
    "speedup": "加速比 加速倍数 加速 提升 优势",
    "relative": "相对",
    "rank": "排名 名次",
    "util": "利用率 使用率",
    "occupancy": "占用率",
    "ratio": "占比 比例 命中率 效率",
    "power": "功耗 温度",
    "memory": "内存 显存",
    "regs": "寄存器 寄存器数",
    "diff": "误差",
    "precision": "精度",
    "status": "状态",
    "result": "结果",
    "correct": "正确 正确性 校验 验证 精度校验 精度通过 精度达标",
    "passed": "通过 成功 有效",
    "error": "错误 失败 报错 异常",
    "reason": "原因 信息",
    "note": "备注 说明 描述 内容 优化内容 结论",
    "index": "序号 编号",
    "repeat": "轮次 重复 次数 迭代",
    "run": "第",
    "is": "是否",
    "op": "算子",
    "name": "名称 名",
    "type": "类型",
    "dtype": "数据类型",
    "device": "设备 芯片 硬件 显卡 平台",
    "model": "模型 网络",
    "case": "用例 场景",
    "shape": "形状 维度 规模",
    "size": "尺寸 大小",
    "input": "输入",
    "output": "输出",
    "matrix": "矩阵",
    "batch": "批大小 批量 批次",
    "seq": "序列",
    "length": "长度",
    "heads": "头数",
    "channels": "通道 通道数",
    "height": "高度",
    "width": "宽度",
    "rows": "行数",
    "cols": "列数",
    "stride": "步长",
    "filter": "卷积核",
    "config": "配置 参数",
    "variant": "方案 版本 实现 策略",
    "tile": "分块 切分 切块 块",
    "threads": "线程 线程数",
    "grid": "网格",
    "cores": "核数",
    "stages": "流水 级数",
    "buffer": "缓冲",
    "unroll": "展开",
    "vec": "向量 向量化",
    "unit": "单位",
    "": "的 值 次 数",
}
# Names that lost their capitals, such as KERNELNAME or timems, are split into these.
PARTS = frozenset(
    """abs achieved array avg axis bandwidth base baseline batch bench best block blocks buffer build bytes channels
    check checksum chunk code cols compile config cost count cpu cuda cycles data default device diff dim dims dtype
    duration elapsed elements end err error exec execution exit filter gflops gpu grid group head heads height hidden
    host id idx image in index input is iter iterations kernel kv latency len length local mask matrix max mean median
    mem memory message min ms msg name ns num op operator out output per problem ratio real ref regs rel repeat result
    return rows run runtime sample samples sec seconds seq sequence shape shared size speedup split stages stamp start
    status std task tflops thread threads throughput tile time timeout timestamp total trial tuning type unit unroll
    us util vector wall warmup warp warps width work""".split()  # noqa: SIM905
)

SIMPLIFIED = str.maketrans(
    "時間遲長納幀頻寬總計執運優調線準認狀態結確驗證過錯誤敗異報備註說號編輪複類數據設維規輸陣參塊緩衝開單無達標",
    "时间迟长纳帧频宽总计执运优调线准认状态结确验证过错误败异报备注说号编轮复类数据设维规输阵参块缓冲开单无达标",
)

_ENGLISH = {term: word for word, terms in CHINESE.items() for term in terms.split()}
_TERM = "|".join(sorted(_ENGLISH, key=len, reverse=True))  # slow to compile, and English names never need it
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
_PER_SECOND = re.compile(r"(?<=[a-z])\s*(?:/|[_ ]per[_ ])\s*(?:s|sec|second)(?![a-z])")
_WORD = re.compile(r"[^\W\d_]+\d*|\d+")


@lru_cache(maxsize=16_384)
def words_of(name: str) -> str:
    """ "AvgTime(µs)" and "平均耗时(微秒)" give "avg time us" and "mean time us"; "GB/s" gives "gb per s"."""
    text = _CAMEL.sub(" ", unicodedata.normalize("NFKC", name[:200]).translate(SIMPLIFIED))
    text = (text if text.isascii() else re.sub(_TERM, lambda term: f" {_ENGLISH[term[0]]} ", text)).casefold()
    text = _PER_SECOND.sub(" per s ", text.replace("μ", "u").replace("%", " pct "))
    return " ".join(part for word in _WORD.findall(text) for part in _split(word) or [word])


def _split(word: str) -> list[str]:
    if word in PARTS:
        return [word]
    for end in range(min(len(word), 24) - 2, 1, -1):
        if len(word) <= 24 and word[:end] in PARTS and (rest := _split(word[end:])):
            return [word[:end], *rest]
    return []


def any_word(words: str) -> re.Pattern[str]:
    """Finds any of these patterns as whole words. An underscore in one stands for a space."""
    return re.compile(rf"\b(?:{'|'.join(words.split()).replace('_', ' ')})\b")

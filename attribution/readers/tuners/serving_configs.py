"""The tuned Triton configurations that vLLM and SGLang ship: one winner for each number of tokens."""

import re
from pathlib import PurePosixPath
from typing import Any

from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.readers.tuners.build import build_winners
from attribution.readers.tuners.documents import document
from attribution.records.trials import Provenance, Trials

NAMED = re.compile(r"(\w+)=(\[[^\]]*\]|[^,]+)")
SIZES = {"E": "experts", "N": "N", "K": "K", "block_shape": "block_shape"}


def read(source: Source, options: ReadOptions) -> Trials:
    found, notes = document(source, dict[str, Any])
    winners = [(key, config) for key, config in found.items() if key.isdecimal() and type(config) is dict]
    if notes:  # the last one may be half written
        winners = winners[:-1]
    if not winners:
        raise source.error("it holds no complete configuration")
    named = dict(NAMED.findall(PurePosixPath(source.name).name.partition(".json")[0]))
    sizes = {name: named[key] for key, name in SIZES.items() if key in named}
    version = {"Triton": str(found["triton_version"])} if "triton_version" in found else {}
    return build_winners(
        source,
        options,
        Provenance("serving-configs", toolchain=version, notes=notes),
        time_us=[0] * len(winners),
        params=[config for _, config in winners],
        shape=[{"M": tokens} | sizes for tokens, _ in winners],
        operator="fused_moe" if "E" in named else "gemm" if "K" in named else None,
        dtype=named.get("dtype"),
        device=named.get("device_name", "").replace("_", " "),
    )

"""The AUTOTUNE blocks that torch.compile's max-autotune writes into a training log."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from attribution.readers.options import ReadOptions
from attribution.readers.source import Source
from attribution.readers.tuners.build import build
from attribution.readers.tuners.fields import US_PER_MS, assignments, conv_shape, described, dtype_of, gemm_shape
from attribution.records.trials import Provenance, Trials
from attribution.records.values import Config

HEADER = re.compile(r"AUTOTUNE ([\w.]+)\(([\dx, ]*)\)")
FOOTER = re.compile(r"takes (\d+\.\d+) seconds(?: and (\d+\.\d+) seconds precompiling)?(?:.* for (\d+) choices)?")
# The first versions wrote "s" after a time in milliseconds.
CHOICE = re.compile(r"  (\w+) (\d+\.\d+|inf)(?: ms|s) (\d+\.\d|nan)%(.*)")
COUNTER = re.compile(r"(?:_\d+_split)?_\d+$")
CONVOLUTION = {"STRIDE_H": "stride_h", "STRIDE_W": "stride_w", "PADDING_H": "pad_h", "PADDING_W": "pad_w", "GROUPS": "groups"}  # fmt: skip
NOT_TUNED = {*CONVOLUTION, "KERNEL_H", "KERNEL_W", "EVEN_K"}  # they follow from the shape and the other parameters
SHOWN_BY_DEFAULT = 10
OPEN_BLOCKS = 64  # how many processes may be writing a block at once
RESOLUTION_US = 0.1
BIASED = (
    "Inductor printed only the fastest choices of each shape, so slow settings are missing. "
    "Set torch._inductor.config.autotune_num_choices_displayed = None to see them all."
)


@dataclass(slots=True)
class Block:
    operator: str
    sizes: str
    strides: str = ""
    dtypes: str = ""
    best_ms: float = np.nan
    times_ms: list[float] = field(default_factory=list)
    choices: list[tuple[str, str]] = field(default_factory=list)  # name and parameters
    seconds: float = np.nan
    tried: int | None = None

    def library_us(self) -> float:
        """What eager mode would call, else the fastest other library routine."""
        found = {
            name: time
            for (name, text), time in zip(self.choices, self.times_ms, strict=True)
            if not text and not name[-1].isdigit()
        }
        return found.get(self.operator, min(found.values(), default=np.nan)) * US_PER_MS

    def is_cut(self) -> bool:
        return len(self.choices) < self.tried if self.tried else len(self.choices) == SHOWN_BY_DEFAULT


def read(source: Source, options: ReadOptions) -> Trials:
    blocks = [block for block in _scan(source) if block.choices]
    if not blocks:
        raise source.error("its AUTOTUNE blocks list no choices")
    block_of = np.repeat(np.arange(len(blocks)), [len(block.choices) for block in blocks])
    shapes = described(map(_problem, blocks), lambda problem: _shape(*problem))
    dtypes = described((block.dtypes for block in blocks), lambda text: {"dtype": dtype_of(*text.split(", "))})
    operators = described((block.operator for block in blocks), lambda name: {"operator": name})
    biased = any(block.is_cut() for block in blocks)
    notes = [BIASED] * biased + _layout_notes(blocks)
    return build(
        source,
        options,
        Provenance("inductor", unit="ms", resolution_us=RESOLUTION_US, biased_sample=biased, notes=notes),
        time_us=np.array(list(chain.from_iterable(block.times_ms for block in blocks))) * US_PER_MS,
        params=described(chain.from_iterable(block.choices for block in blocks), _params),
        shape={name: column.take(block_of) for name, column in shapes.items()},
        operator=operators["operator"].take(block_of),
        dtype=dtypes["dtype"].take(block_of),
        baseline_us=np.array([block.library_us() for block in blocks])[block_of],
        cost_s=np.array([block.seconds / (block.tried or len(block.choices)) for block in blocks])[block_of],
    )


def _scan(source: Source) -> list[Block]:
    blocks: list[Block] = []
    lines = source.text.split("\n")
    if "%" in lines[-1]:  # a choice with no line break after it may be half written
        lines.pop()
    for line in lines:
        if "%" in line:
            if blocks and (choice := CHOICE.search(line)):
                _add_choice(blocks, *choice.groups())
        elif "AUTOTUNE " in line:
            _open_or_close(blocks, line)
        elif "es: " in line and blocks and not blocks[-1].choices:
            _describe(blocks, line)
    return blocks


def _add_choice(blocks: list[Block], name: str, time: str, percent: str, text: str) -> None:
    time_ms, share, block = float(time), float(percent) / 100, blocks[-1]
    if not _ranks_against(block, time_ms, share):
        block = _owner(blocks[-OPEN_BLOCKS:], time_ms, share)
    if not block.choices:
        block.best_ms = time_ms
    block.times_ms.append(time_ms)
    text = text.strip()
    # With parameters beside it, the number in a name is only a counter; without, it is all that tells choices apart.
    block.choices.append((name.rstrip("0123456789") + "0" if text and name[-1].isdigit() else name, text))


def _ranks_against(block: Block, time_ms: float, share: float) -> bool:
    """Each line gives its block's best time over its own, which tells the blocks of several ranks apart."""
    return abs(time_ms * share - block.best_ms) <= 0.00011 + 0.0006 * time_ms


def _owner(recent: list[Block], time_ms: float, share: float) -> Block:
    waiting = (block for block in recent if share == 1 and not block.choices)
    ranked = (block for block in reversed(recent) if _ranks_against(block, time_ms, share))
    return next(chain(waiting, ranked), recent[-1])


def _open_or_close(blocks: list[Block], line: str) -> None:
    if header := HEADER.search(line):
        blocks.append(Block(header[1], header[2]))
    elif blocks and (footer := FOOTER.search(line)):
        blocks[-1].seconds = float(footer[1]) + float(footer[2] or 0)
        blocks[-1].tried = int(footer[3][:9]) if footer[3] else None


def _describe(blocks: list[Block], line: str) -> None:
    before, _, text = line.rpartition("es: ")
    attribute = "strides" if before.endswith("strid") else "dtypes" if before.endswith("dtyp") else None
    if attribute:
        waiting = blocks[-OPEN_BLOCKS:] if len(blocks) > 1 and not blocks[-2].choices else blocks[-1:]
        block = next((block for block in waiting if not block.choices and not getattr(block, attribute)), blocks[-1])
        setattr(block, attribute, text.strip())


def _params(choice: tuple[str, str]) -> Config:
    name, text = choice
    given = {key: value for key, value in assignments(text, "=").items() if key not in NOT_TUNED}
    return {"kernel": COUNTER.sub("", name) if given else name} | given


def _problem(block: Block) -> tuple[str, str, str]:
    """A convolution's stride and padding show only among the parameters of its choices."""
    settings = next((text for _, text in block.choices if text), "") if "conv" in block.operator else ""
    return block.operator, block.sizes, settings


def _shape(operator: str, sizes: str, settings: str) -> Config:
    tensors = [[int(size[:18]) for size in tensor.split("x") if size.isdigit()] for tensor in sizes.split(", ")]
    first, second = ([*tensors, [], []])[1:3] if "add" in operator and "mm" in operator else [*tensors, []][:2]
    if "conv" in operator and len(first) == len(second) == 4:
        given = assignments(settings, "=")
        return conv_shape(first, second) | {name: given[key] for key, name in CONVOLUTION.items() if key in given}
    if operator.startswith("flex") and len(first) == len(second) == 4:
        return dict(zip(["batch", "heads", "seqlen_q", "head_dim"], first, strict=True)) | {
            "kv_heads": second[1],
            "seqlen_k": second[2],
        }
    if "plus" not in operator and "mm" in operator and _multiply(first, second):
        return gemm_shape(first[-2], second[-1], first[-1], *first[:-2])
    return {"inputs": sizes}


def _multiply(first: list[int], second: list[int]) -> bool:
    return len(first) == len(second) and len(first) in (2, 3) and first[-1] == second[-2]


def _layout_notes(blocks: list[Block]) -> list[str]:
    layouts: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for block in blocks:
        layouts[block.operator, block.sizes].add(block.strides)
    mixed = sum(len(strides) > 1 for strides in layouts.values())
    return [f"Shapes that occur with more than one memory layout, whose times are pooled: {mixed:,}."] if mixed else []

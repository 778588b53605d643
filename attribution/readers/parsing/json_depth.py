"""How deeply JSON nests, in a small part of the time that parsing it takes."""

import re

import numpy as np
from numpy.typing import NDArray

NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
SCANNED_BYTES, BLOCK_BYTES = 1 << 18, 32
SHORT = 4096
EACH_BYTE = np.uint64(0x0101010101010101)


def is_deeper(data: bytes, limit: int) -> bool:
    """Brackets in texts are slow to tell from the others, so that is done only where a rough count looks wrong."""
    if len(data) < SHORT and data.count(b"[") + data.count(b"{") <= limit:
        return False
    if len(data) >= SHORT and _seems_within(data, limit):
        return False
    structure = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, NOT_STRUCTURE)
    opens, _ = _brackets(re.sub(rb'"[^"]*"?', b"", structure.replace(b'""', b"")))
    return bool((2 * opens.view(np.int8) - 1).cumsum(dtype=np.int32).max(initial=0) > limit)


def _seems_within(data: bytes, limit: int) -> bool:
    """As if each block opened all of its brackets before it closed any. All must be closed in the end."""
    depth = 0
    for start in range(0, len(data), SCANNED_BYTES):
        part = data[start : start + SCANNED_BYTES]
        opens, closes = map(_per_block, _brackets(part + bytes(-len(part) % BLOCK_BYTES)))
        depths = depth + (opens - closes).cumsum()
        if (depths + closes).max() > limit:
            return False
        depth = int(depths[-1])
    return depth == 0


def _brackets(data: bytes) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Where one opens, and where one closes."""
    codes = np.frombuffer(data, np.uint8) | 32  # [ becomes {, and ] becomes }
    return codes == ord("{"), codes == ord("}")


def _per_block(flags: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Eight flags are added at a time. Multiplying then sums a word's bytes in its highest one."""
    words = flags.view(np.uint64)
    words = words[::2] + words[1::2]
    return ((words[::2] + words[1::2]) * EACH_BYTE >> np.uint64(56)).view(np.int64)

"""A 5 x 5 box blur in NumPy, as a benchmark: `python blur.py ROWS COLUMNS SEPARABLE IN_PLACE` prints its time."""

import sys
import time

import numpy as np

SIDE, WIDTH, REPEATS = 1024, 5, 3
IMAGE = np.random.default_rng(0).random((SIDE + WIDTH - 1, SIDE + WIDTH - 1), dtype=np.float32)


def blur(image: np.ndarray, rows: int, columns: int, separable: bool, in_place: bool) -> np.ndarray:
    """Tile by tile. A small tile stays in the cache, and a large one spends less time in Python."""
    out = np.empty((SIDE, SIDE), dtype=image.dtype)
    for top in range(0, SIDE, rows):
        for left in range(0, SIDE, columns):
            tile = image[top : top + rows + WIDTH - 1, left : left + columns + WIDTH - 1]
            if separable:
                tile = _sum([tile[down : down + rows] for down in range(WIDTH)], in_place)
            shifts = [(down, across) for down in range(1 if separable else WIDTH) for across in range(WIDTH)]
            total = _sum([tile[down : down + rows, across : across + columns] for down, across in shifts], in_place)
            np.divide(total, WIDTH**2, out=out[top : top + rows, left : left + columns])
    return out


def _sum(terms: list[np.ndarray], in_place: bool) -> np.ndarray:
    total = terms[0] + terms[1]
    for term in terms[2:]:
        total = np.add(total, term, out=total if in_place else None)
    return total


def time_us(rows: int, columns: int, separable: bool, in_place: bool) -> float:
    """The best of a few repeats, in CPU time, which other programs disturb least."""
    times = []
    for _ in range(REPEATS):
        started = time.process_time()
        out = blur(IMAGE, rows, columns, separable, in_place)
        times.append(time.process_time() - started)
    if not np.isclose(out[-1, -1], IMAGE[-WIDTH:, -WIDTH:].mean()):
        raise ValueError("wrong result")
    return min(times) * 1e6


if __name__ == "__main__":
    rows, columns, separable, in_place = sys.argv[1:]
    print(f"{time_us(int(rows), int(columns), separable == 'true', in_place == 'true'):.1f} us")

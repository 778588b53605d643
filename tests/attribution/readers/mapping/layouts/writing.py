"""Ways to write a small sweep, and what a reader of the file would say it holds."""

import json

import pytest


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

"""Records what Triton's autotuner times. It runs inside the user's program, so it loads the standard library only."""

import json
import math
import os
import platform
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any

LONGEST_ERROR = 400


class TritonRecording:
    """It lasts until `stop()`, the end of a `with`, or the next recording."""

    def __init__(self, path: Path, autotuner: Any) -> None:
        self.path, self._autotuner = path, autotuner
        self._usual = getattr(autotuner._bench, "unrecorded", autotuner._bench)

        @wraps(self._usual)
        def bench(tuner: Any, *args: Any, config: Any, **meta: Any) -> Any:
            return self._recorded(tuner, args, config, meta)

        vars(bench)["unrecorded"], self._bench = self._usual, bench
        autotuner._bench = bench

    def stop(self) -> None:
        if self._autotuner._bench is self._bench:
            self._autotuner._bench = self._usual

    def __enter__(self) -> "TritonRecording":
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def _recorded(self, tuner: Any, args: tuple[Any, ...], config: Any, meta: dict[str, Any]) -> Any:
        started, timing = time.time(), None
        with _noting_errors(tuner) as errors:
            try:
                timing = self._usual(tuner, *args, config=config, **meta)
            except Exception as error:
                errors.append(error)
                raise
            finally:
                if timing is not None or errors:  # not for Ctrl-C
                    given = dict(zip(tuner.arg_names, args, strict=False)) | meta
                    self._append(lambda: _trial(tuner, given, config) | _outcome(timing, errors, started))
        return timing

    def _append(self, describe: Callable[[], dict[str, Any]]) -> None:
        """One write for each line, so that several processes can share the file. The user's program always goes on."""
        try:
            with self.path.open("ab", buffering=0) as file:
                file.write(json.dumps(describe(), default=str).encode() + b"\n")
        except Exception as error:
            warnings.warn(f"{self.path}: a trial was not recorded ({error!r}).", stacklevel=2)


def record_triton(path: str | os.PathLike[str] = "triton-trials.jsonl") -> TritonRecording:
    """From now on, append every configuration that a `triton.autotune` kernel times to `path`, failures included."""
    from triton.runtime.autotuner import Autotuner

    target = Path(path).expanduser().absolute()
    target.open("ab").close()  # a path that cannot be written should fail now, and not after the tuning
    return TritonRecording(target, Autotuner)


@contextmanager
def _noting_errors(tuner: Any) -> Iterator[list[Exception]]:
    """The autotuner turns a failure into an infinite time, and keeps its cause to itself."""
    errors: list[Exception] = []
    usual = getattr(tuner, "do_bench", None)

    def do_bench(*args: Any, **kwargs: Any) -> Any:
        assert usual
        try:
            return usual(*args, **kwargs)
        except Exception as error:
            errors.append(error)
            raise

    if usual:  # older versions have no such attribute
        tuner.do_bench = do_bench
    try:
        yield errors
    finally:
        if usual:
            tuner.do_bench = usual


def _trial(tuner: Any, given: Mapping[str, Any], config: Any) -> dict[str, Any]:
    keys = tuner.keys if hasattr(tuner, "keys") else [tuner.arg_names[place] for place in tuner.key_idx]
    tensors = [value for value in given.values() if hasattr(value, "dtype")]
    return {
        "retrotune_triton": 1,
        "kernel": tuner.base_fn.__name__,
        "key": {name: _plain(given[name]) for name in keys if name in given},
        "dtypes": [str(tensor.dtype) for tensor in tensors],
        "config": {name: _plain(value) for name, value in config.all_kwargs().items()},
        "device": _device(tensors),
        "host": platform.node(),
        "toolchain": _toolchain(),
    }


def _outcome(timing: Any, errors: list[Exception], started: float) -> dict[str, Any]:
    """Triton gives the median and two quantiles, or one time, in milliseconds."""
    time_ms = math.inf if timing is None else float(timing[0] if isinstance(timing, list | tuple) else timing)
    cause = None
    if errors:
        # A compiler's error quotes the kernel's source before it says what is wrong.
        said = getattr(errors[0], "error_message", None) or str(errors[0])
        cause = " ".join(f"{type(errors[0]).__name__}: {said}".split())[:LONGEST_ERROR]
    ran = math.isfinite(time_ms)
    return {
        "time_ms": time_ms if ran else None,
        "error": None if ran else cause,
        "started": started,
        "seconds": time.time() - started,
    }


def _plain(value: Any) -> Any:
    value = getattr(value, "value", value) if type(value).__name__ == "constexpr" else value
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    value = value.item() if type(value).__module__ == "numpy" else value
    is_plain = value is None or isinstance(value, int | str) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else str(value)


def _device(tensors: list[Any]) -> str | None:
    """By PyTorch's module for the tensors' kind of device: cuda, which is ROCm's too, npu or xpu."""
    for device in (tensor.device for tensor in tensors if hasattr(tensor, "device")):
        backend = getattr(sys.modules.get("torch"), getattr(device, "type", ""), None)
        if backend and hasattr(backend, "get_device_name"):
            return str(backend.get_device_name(device))
    return None


def _toolchain() -> dict[str, str]:
    triton, torch = sys.modules["triton"], sys.modules.get("torch")
    built = getattr(torch, "version", None)
    versions = {"Triton": triton.__version__, "PyTorch": getattr(torch, "__version__", None)}
    versions |= {"CUDA": getattr(built, "cuda", None), "ROCm": getattr(built, "hip", None)}
    return {name: str(version) for name, version in versions.items() if version}

"""Where the runs are made: the host, its device, and the tools that the benchmark is known to use."""

import os
import platform
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from attribution.records.toolchain import Toolchain
from hwmodel.cpu_peaks import cpu_name

LIBRARIES = {"Triton": "triton", "PyTorch": "torch", "JAX": "jax", "MindSpore": "mindspore"}
COMPILERS = ("cc", "c++", "gcc", "g++", "clang", "clang++", "nvcc", "hipcc")
PATIENCE_S = 10


class Machine(NamedTuple):
    host: str
    device: str
    toolchain: Toolchain
    gpu: str | None = None  # as its driver names it


def this_machine(programs: list[str], device: str | None, stated: Toolchain) -> Machine:
    """`programs` are the benchmark's; none for a function. What the user states wins over what is found."""
    gpu, driver = _nvidia_gpu()
    found = {"driver": driver} if driver else {}
    if not programs or any(_is_beside_this_python(program) for program in programs):
        found |= _libraries()
    for program in (program for program in programs if Path(program).name in COMPILERS):
        if version := re.search(r"\d+\.\d+\.\d+", _output(program, "--version")):
            found[Path(program).name] = version[0]
    return Machine(platform.node(), device or gpu or cpu_name(), found | stated, gpu)


def _nvidia_gpu() -> tuple[str | None, str | None]:
    """The name and the driver of the one that CUDA would use, if all that it might use are alike."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    chosen = [] if visible is None else [f"--id={visible.partition(',')[0]}"]
    lines = set(_output("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader", *chosen).splitlines())
    name, _, driver = lines.pop().rpartition(", ") if len(lines) == 1 else ("", "", "")
    return (name, driver) if name else (None, None)


def _is_beside_this_python(program: str) -> bool:
    """Only then do its libraries have the versions that are installed here."""
    path = Path(shutil.which(program) or "").absolute()
    return path.name.startswith("python") and path.parent == Path(sys.executable).parent


def _libraries() -> Toolchain:
    found = {}
    for name, package in LIBRARIES.items():
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(package)
    return found


def _output(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return ""

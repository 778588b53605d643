"""A toolchain: the versions of the compiler, libraries and driver, and the commit, that timed a run."""

import re
from collections.abc import Iterable, Iterator, Mapping

from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.records.profile import Profile
from attribution.records.trials import Trials
from attribution.records.typed import parse_names
from attribution.records.values import show_value
from attribution.records.words import words_of
from attribution.text.strings import clipped, folded, printable

Toolchain = dict[str, str]  # versions by tool; "" where only a name was given

SEVERAL = " / "  # between the versions of one tool, where a run mixes them
MOST_TOOLS, MOST_VERSIONS = 12, 4
SEARCHERS = ("Optuna", "KTT")  # they choose what to run, and change no kernel's time
TOOLS = (
    "Triton PyTorch CUDA ROCm HIP CANN nvcc GCC Clang LLVM TVM CUTLASS cuBLAS cuDNN TensorRT hipBLASLt rocBLAS vLLM "
    "SGLang Helion OpenCL OpenVINO oneDNN MindSpore JAX XLA NDK"
)
SPELLINGS = {folded(name): name for name in (*TOOLS.split(), *SEARCHERS)} | {"torch": "PyTorch"}
PARTS = ("driver", "compiler", "commit", "toolchain")

_TYPED = re.compile(r"(.+?)\s*(?:[=:]+\s*(.*)|\s(\S*\d.*))|([A-Za-z]+?)[-_]?v?(\d+\.\d.*)|(commit)\s+(.+)")
_IN_FILE_NAME = re.compile(rf"(?i)(?<![a-z])({'|'.join(SPELLINGS)})[-_ ]?v?(\d+(?:\.\d+)+)")
_COLUMN = re.compile(r"(.+) (?:version|ver)|(?:git )?(?:commit|sha|rev)(?: \w+)?|(?:.* )?(driver|compiler|toolchain)")


def parse_toolchain(given: str | Mapping[str, object]) -> Toolchain:
    """From "Triton 3.6, CUDA 12.8", "triton=3.6,commit=1a2b3c" or a mapping. Versions stay text: 3.10 is not 3.1."""
    pairs = given.items() if isinstance(given, Mapping) else map(_pair, parse_names(re.sub("[;\n]", ",", str(given))))
    toolchain = _gathered((str(name), str(version)) for name, version in pairs)
    if len(toolchain) > MOST_TOOLS:
        raise InputError(Message("options.long_toolchain", most=MOST_TOOLS))
    return toolchain


def toolchain_of(records: Iterable[tuple[str, object]], stated: Toolchain) -> Toolchain:
    """Of a run's files, with their names. What the user states of a tool replaces what the files say of it."""
    said = _gathered(pair for name, record in records for pair in _said_by(name, record).items())
    unstated = {name: version for name, version in said.items() if folded(name) not in map(folded, stated)}
    return dict([*stated.items(), *unstated.items()][:MOST_TOOLS])


def is_version_column(name: str) -> bool:
    """Its cells are text even where they look like numbers: Triton 3.10, commit 12e4567. Not so a kernel's variants."""
    words = words_of(name)
    return bool(_COLUMN.fullmatch(words)) and not re.match(r"kernel|code|impl|algo|opt", words)


def show_toolchain(toolchain: Toolchain) -> str:
    return ", ".join(f"{name} {version}".strip() for name, version in toolchain.items())


def typed_toolchain(toolchain: Toolchain) -> str:
    """What `parse_toolchain` reads back as the same."""
    shown = show_toolchain(toolchain)
    return shown if parse_toolchain(shown) == toolchain else ", ".join(map("=".join, toolchain.items()))


def changed_tools(old: Toolchain, new: Toolchain) -> dict[str, tuple[str, str]]:
    """The tools that both name, in different versions. A tool that only one names is not known to have changed."""
    before = {folded(name): version for name, version in old.items()}
    return {
        name: (before[folded(name)], version)
        for name, version in new.items()
        if name not in SEARCHERS and _plain(before.get(folded(name), version)) != _plain(version)
    }


def _plain(version: str) -> str:
    return re.sub(r"^v(?=\d)|(\.0)+$", "", folded(version))


def _pair(text: str) -> tuple[str, str]:
    found = _TYPED.fullmatch(text[:200])
    name, version, *_ = [*filter(None, found.groups() if found else [text]), ""]
    return name, version


def _gathered(pairs: Iterable[tuple[str, str]]) -> Toolchain:
    versions: dict[str, dict[str, str]] = {}
    for name, several in pairs:
        if name := clipped(printable(name).strip()):
            own = versions.setdefault(SPELLINGS.get(folded(name), folded(name) if folded(name) in PARTS else name), {})
            for version in filter(None, printable(several).strip().split(SEVERAL)):
                own.setdefault(_plain(version), clipped(version))
    return {name: _listed(list(own.values())) for name, own in versions.items()}


def _listed(versions: list[str]) -> str:
    return SEVERAL.join(versions if len(versions) <= MOST_VERSIONS else [versions[0], "…", versions[-1]])


def _said_by(name: str, record: object) -> Toolchain:
    """A file's content counts for more than its name."""
    named = _gathered(_IN_FILE_NAME.findall(name))
    if isinstance(record, Trials):
        return named | _gathered(_in_columns(record)) | _gathered(record.provenance.toolchain.items())
    return named | record.toolchain if isinstance(record, Profile) else {}


def _in_columns(trials: Trials) -> Iterator[tuple[str, str]]:
    for name, column in trials.setup.items():
        if (found := _COLUMN.fullmatch(words_of(name))) or folded(name) in SPELLINGS:
            tool = (found[1] or found[2] or "commit") if found else name
            for version in (show_value(level) for level in column.levels if level is not None):
                yield _pair(version) if tool == "toolchain" else (tool, version)

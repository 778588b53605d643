"""What the name of a device says, whether or not the catalogue holds it."""

import re
from functools import lru_cache

from hwmodel.architectures import target_in

_BRANDS = {"nvidia", "tesla", "geforce", "amd", "instinct", "huawei", "arm"}
# The first that fits. AMD makes CPUs too.
_MAKERS = {
    "cpu": re.compile(r"\b(epyc|xeon|threadripper|neoverse|kunpeng|graviton\d?|ryzen(?!.*radeon)|intel r core|cpu)\b"),
    "nvidia": re.compile(r"\b(nvidia|tesla|geforce|quadro|jetson|titan|[rg]tx|sm ?\d{2,3})"),
    "amd": re.compile(r"\b(amd|radeon|instinct|gfx\d|mi\d\d)"),
    "ascend": re.compile(r"\b(ascend|huawei)"),
}
# Product numbers, as whole words: H20 is no H200, and B200 is no GB200. Other words with digits may name a host.
_MODEL = re.compile(
    r"""(?x) \b (?:[rg]tx|ascend)? (?:
        ( a(?:10g?|16|30|40|100|800|[2-6][05]00) | h(?:20|100|200|800) | g?b[123]00 | gh200 | l(?:4|20|40s?)
        | v100s? | p(?:40|100) | t4 | k80 | w\d{4} | [1-9]0[5-9]0(?=d?\b|ti) | (?<=pro\ )6000 | titan ) (?:ti|d|x|v)?
        | (mi\d{2,3}a?) x?
        | ([39]10[abcp]?) (?:\dc?)?
    ) \b"""
)


@lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    """The same whatever the case, spacing or brand."""
    words = _words(name)
    return "".join([word for word in words if word not in _BRANDS] or words)


@lru_cache(maxsize=1024)
def models_in(name: str) -> frozenset[str]:
    """ "a100" for "NVIDIA A100-SXM4-80GB", "910b" for "Ascend910B3"."""
    return frozenset("".join(groups) for groups in _MODEL.findall(" ".join(_words(name))))


def share_a_model(first: str, second: str) -> bool:
    """Ascend's bare 310 and 910 also stand for their whole series."""
    pairs = (sorted((one, other), key=len) for one in models_in(first) for other in models_in(second))
    return any(short == long or (short in ("310", "910") and long[:-1] == short) for short, long in pairs)


def maker_in(name: str) -> str | None:
    words = " ".join(_words(target_in(name) or name))
    return next((maker for maker, pattern in _MAKERS.items() if pattern.search(words)), None)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())

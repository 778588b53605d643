"""The ranked list as `triton.Config`s. Triton refuses a name that is neither its option nor the kernel's argument."""

from collections.abc import Collection

from attribution.guide.advice import Guide, SearchSpace
from attribution.guide.literals import comment, literal, program
from attribution.records.messages import Message
from attribution.records.names import plain_name
from attribution.records.values import Config

OPTIONS = ("num_warps", "num_stages", "num_ctas", "maxnreg")
SPELLINGS = {"num_warps": ("numwarps", "nwarps", "warps"), "num_stages": ("numstages", "nstages", "stages")}
# Options of warp specialisation that Triton has dropped, and hooks, of which a log holds only the name.
GONE = {"num_buffers_warp_spec", "num_consumer_groups", "reg_dec_producer", "reg_inc_consumer"}
GONE |= {"enable_warp_specialization", "enable_persistent", "pre_hook", "ir_override"}
WHICH_KERNEL = ("kernel", "variant")


def triton_configs(guide: Guide) -> str:
    space = guide.space
    loss, left_out = space.loss_text(space.chosen.expected_loss), _unlaunchable(space)
    notes = [Message("export.list_note", size=len(space.configs), count=space.tried, loss=loss)]
    notes += [Message("export.left_out", names=list(map(literal, left_out)))] if left_out else []
    configs = [with_triton_names(config) for config in space.configs]
    tuned = any(name in OPTIONS for name in with_triton_names(dict.fromkeys(each.name for each in space.values)))
    lines = [
        _config(config, left_out) if not tuned or any(map(config.get, OPTIONS)) else _other_kernel(config)
        for config in configs
    ]
    return program("import triton", "", *map(comment, notes), "configs = [", *dict.fromkeys(lines), "]")


def with_triton_names(config: Config) -> Config:
    """A log's `warps` is Triton's `num_warps`, unless the log has that too."""
    renamed = {}
    for option, spellings in SPELLINGS.items():
        if option not in config and (name := next((one for one in config if plain_name(one) in spellings), None)):
            renamed[name] = option
    return {renamed.get(name, name): value for name, value in config.items()}


def _unlaunchable(space: SearchSpace) -> list[str]:
    """Inductor lists which of its templates a choice is, and words and flags that only those templates read."""
    values = {each.name: [*each.kept, *each.dropped] for each in space.values}
    from_inductor = any(str(name).startswith("triton_") for name in values.get("kernel", ()))
    fixed = {name for name, own in values.items() if len(own) == 1 and type(own[0]) is not int and name.isupper()}
    return [name for name in values if name in GONE or name in WHICH_KERNEL or (from_inductor and name in fixed)]


def _other_kernel(config: Config) -> str:
    """Such as the library call that Inductor times beside its own kernels."""
    return "    " + comment(Message("export.other_kernel", config=literal(config)))


def _config(config: Config, left_out: Collection[str]) -> str:
    own = {name: value for name, value in config.items() if name not in OPTIONS and name not in left_out}
    options = [f"{name}={literal(config[name])}" for name in OPTIONS if config.get(name) is not None]
    return f"    triton.Config({', '.join([literal(own), *options])}),"

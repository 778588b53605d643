"""The guide and the smaller space, ready to paste."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from attribution.guide.advice import Formula, Guide, KeptValues, SearchSpace, ShapeRule, loss_text
from attribution.guide.literals import comment, is_identifier, item_of, literal, literal_list, program
from attribution.guide.serving_files import Server, ServingFiles, serving_files
from attribution.guide.triton_configs import triton_configs
from attribution.models.conditional import Conditional
from attribution.models.conditions import Condition, Quantity, all_of, is_number, not_all_of
from attribution.records.codec import in_words
from attribution.records.csv_text import to_csv
from attribution.records.errors import InputError
from attribution.records.messages import Message, Text
from attribution.records.values import Value, show_value

NOT_FOR_SERVERS = Message("export.not_for_servers")
_PARAMS, _PRUNE = item_of("params"), "raise optuna.TrialPruned"
FASTEST = """

def _fastest(m, n, k, batch, cores={cores}):
    def ceil_div(size, part):
        return -(-size // part)

    def estimate(row):
        tile_m, tile_n, tile_k, split_k, resident = row[1]
        launch, output, latency, compute, memory, epilogue = row[2]
        rounds = ceil_div(batch * ceil_div(m, tile_m) * ceil_div(n, tile_n) * split_k, cores)
        steps = ceil_div(k, tile_k * split_k)
        overlapping = (
            latency * ceil_div(rounds, resident) * steps,
            compute * rounds * steps,
            memory * batch * (m * k + k * n + m * n),
            epilogue * rounds,
        )
        return launch + output * batch * m * n + sum(time**{overlap} for time in overlapping) ** (1 / {overlap})

    return dict(min(_CANDIDATES, key=estimate)[0])


_CANDIDATES = ["""


class Export(NamedTuple):
    title: Text
    holds: Message
    extension: str
    content_type: str
    write: Callable[[Guide], str]
    files: Callable[[Guide], ServingFiles] | None = None  # where there may be several, and their names matter


def _space_fields(space: SearchSpace) -> dict[str, Any]:
    return {
        "configs": space.configs,
        "values": kept_values(space),
        "constraints": space.constraint_texts,
        "expected_loss": space.chosen.expected_loss,
        "worst_loss": space.chosen.worst_loss,
        "values_loss": space.values_loss,
        "reasons": {each.name: each.reason for each in space.values},
        "tried": space.tried,
        "cost_before_s": space.cost_s,
        "cost_after_s": space.chosen.cost_s,
    }


def guide_fields(guide: Guide) -> dict[str, Any]:
    """What `shrink --json` prints, and the JSON and YAML exports hold."""
    rules = [
        {"when": rule.text, "params": rule.params, "loss": rule.loss, "tried_on": rule.tried_on} for rule in guide.rules
    ]
    curve = [
        {"budget": p.size, "expected_loss": p.expected_loss, "worst_loss": p.worst_loss} for p in guide.space.curve
    ]
    scope = {"operator": guide.operator, "dtype": guide.dtype, "device": guide.device}
    rest = {"curve": curve, "rules": rules, "rules_loss": guide.rules_loss, "function_loss": guide.function_loss}
    return scope | _space_fields(guide.space) | rest | {"caveats": guide.caveats}


def kept_values(space: SearchSpace) -> dict[str, list[Value]]:
    return {each.name: each.kept for each in space.values if each.kept}


def _python(guide: Guide) -> str:
    """Either signature takes `choose_config(**shape)`."""
    plain = all(map(is_identifier, guide.shape_names))
    arguments, spell = (", ".join(guide.shape_names), str) if plain else ("**shape", item_of("shape"))
    head, shapes = f"def choose_config({arguments}):", Message("export.shapes", count=guide.shape_count)
    if guide.formula:
        note = comment(Message("export.formula_note", shapes=shapes, loss=loss_text(guide.function_loss)))
        return program(note, head, *_by_formula(guide.formula, spell))
    note = comment(
        Message("export.rules_note", count=len(guide.rules), shapes=shapes, loss=loss_text(guide.rules_loss))
    )
    return program(note, head, *_by_rules(guide.rules, spell))


def _by_rules(rules: list[ShapeRule], spell: Callable[[str], str]) -> Iterator[str]:
    for rule in rules[:-1]:
        yield f"    if {all_of(rule.conditions, spell, literal)}:\n        return {literal(rule.params)}"
    yield f"    return {literal(rules[-1].params)}"


def _by_formula(formula: Formula, spell: Callable[[str], str]) -> Iterator[str]:
    yield f"    return _fastest({', '.join(side.text(spell) or '1' for side in formula.sides)})"
    yield FASTEST.format(cores=formula.cores, overlap=formula.overlap)
    yield from (f"    {literal([row.params, row.counts, row.weights])}," for row in formula.rows)
    yield "]"


def _kernel_tuner(guide: Guide) -> str:
    space, rules = guide.space, _applicable(guide.space)
    values = [f"    {literal(name)}: {literal_list(kept)}," for name, kept in kept_values(space).items()]
    head = [_values_note(space), "tune_params = {", *values, "}"]
    # Kernel Tuner evaluates restrictions given as text, so only plain names and numbers may go that way.
    if all(map(is_identifier, kept_values(space))) and all(map(_is_numeric, rules)) and not space.conditionals:
        texts = [f"    {literal(not_all_of(rule, str, literal))}," for rule in rules]
        return program(*head, "restrictions = [", *texts, "]")
    tests = [_safe(space, one).constraint(_PARAMS, literal) for one in space.conditionals]
    tests += [not_all_of(rule, _PARAMS, literal) for rule in rules]
    joined = " and ".join(f"({test})" for test in tests)
    return program(*head, "", "", "def restrictions(params):", f"    return {joined or True}")


def _optuna(guide: Guide) -> str:
    space = guide.space
    values, later = (
        {each.name: each for each in space.values if each.kept},
        {one.name: one for one in space.conditionals},
    )
    first = {name: literal(later[name].blank) if name in later else _suggestion(each) for name, each in values.items()}
    branches = [_branch(_safe(space, one), values[one.name]) for one in space.conditionals]
    guards = [f"    if {all_of(rule, _PARAMS, literal)}:\n        {_PRUNE}" for rule in _applicable(space)]
    head = ["import optuna", "", "", _values_note(space), "def suggest(trial):", "    params = {"]
    items = [f"        {literal(name)}: {code}," for name, code in first.items()]
    return program(*head, *items, "    }", *branches, *guards, "    return params")


def _branch(conditional: Conditional, values: KeptValues) -> str:
    kept = [value for value in values.kept if value != conditional.blank]
    body = f"{_PARAMS(values.name)} = {_suggestion(replace(values, kept=kept))}" if kept else _PRUNE
    return f"    if {conditional.when(_PARAMS, literal)}:\n        {body}"


def _suggestion(values: KeptValues) -> str:
    name, kept = literal(values.name), values.kept
    if values.scale and len(kept) > 1 and all(map(is_number, kept)):
        scale = ", log=True" * (values.scale == "log")
        return f"trial.suggest_float({name}, {literal(min(kept))}, {literal(max(kept))}{scale})"
    if not any(isinstance(value, tuple | list) for value in kept):
        return f"trial.suggest_categorical({name}, {literal_list(kept)})"
    by_text = {show_value(value): value for value in kept}  # Optuna's storages cannot hold a list
    return f"{literal(by_text)}[trial.suggest_categorical({name}, {literal_list(by_text)})]"


def _json(guide: Guide) -> str:
    return json.dumps(in_words(guide_fields(guide)), indent=2, ensure_ascii=False) + "\n"


def _yaml(guide: Guide) -> str:
    import yaml

    return yaml.safe_dump(in_words(guide_fields(guide)), sort_keys=False, allow_unicode=True, default_flow_style=None)


def _csv(guide: Guide) -> str:
    names = [each.name for each in guide.space.values]
    return to_csv(names, ([config.get(name) for name in names] for config in guide.space.configs))


def _applicable(space: SearchSpace) -> list[list[Condition]]:
    """The conditions of each rule for failures that needs nothing but the parameters."""
    return [_guarded(space, rule.conditions) for rule in space.constraints if rule.names <= kept_values(space).keys()]


def _safe(space: SearchSpace, conditional: Conditional) -> Conditional:
    return replace(conditional, conditions=_guarded(space, conditional.conditions))


def _guarded(space: SearchSpace, conditions: list[Condition]) -> list[Condition]:
    """Python cannot compare or multiply None, so a name that may be blank is tested for that first."""
    names = dict.fromkeys(
        name for one in conditions if one.comparison not in ("==", "!=") for name in one.quantity.names
    )
    blanks = ((name, value) for name in names for value in kept_values(space).get(name, ()) if not is_number(value))
    return [*(Condition(Quantity.product(name), "!=", value) for name, value in blanks), *conditions]


def _is_numeric(conditions: list[Condition]) -> bool:
    return all(isinstance(condition.value, int | float) for condition in conditions)


def _values_note(space: SearchSpace) -> str:
    return comment(Message("export.values_note", count=space.values_size, loss=space.loss_text(space.values_loss)))


def _serving(server: Server, title: str) -> Export:
    files = partial(serving_files, server=server)

    def write(guide: Guide) -> str:
        texts = files(guide).texts
        if len(texts) != 1:
            raise InputError(Message("export.several_files", count=len(texts)) if texts else NOT_FOR_SERVERS)
        return next(iter(texts.values()))

    return Export(title, Message("export.serving"), "json", "application/json", write, files)


def exports_for(guide: Guide) -> dict[str, Export]:
    return {name: export for name, export in EXPORTS.items() if export.files is None or guide.served}


_LIST, _VALUES, _ALL = Message("export.ranked_list"), Message("export.values"), Message("export.everything")
EXPORTS = {
    "triton": Export(Message("export.triton"), _LIST, "py", "text/x-python", triton_configs),
    "python": Export(Message("export.python"), Message("export.function"), "py", "text/x-python", _python),
    "kernel-tuner": Export("Kernel Tuner", _VALUES, "py", "text/x-python", _kernel_tuner),
    "optuna": Export("Optuna", _VALUES, "py", "text/x-python", _optuna),
    "vllm": _serving("vllm", "vLLM"),
    "sglang": _serving("sglang", "SGLang"),
    "json": Export("JSON", _ALL, "json", "application/json", _json),
    "yaml": Export("YAML", _ALL, "yaml", "application/yaml", _yaml),
    "csv": Export("CSV", _LIST, "csv", "text/csv", _csv),
}

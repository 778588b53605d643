"""Arithmetic that a team writes over shape names, such as `2 * M * N * K`. It is never run as Python."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

MAX_LENGTH = 300
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: math.pow,
}
FUNCTIONS: dict[str, Callable[..., float]] = {
    "min": min,
    "max": max,
    "ceil": math.ceil,
    "floor": math.floor,
    "log2": math.log2,
    "sqrt": math.sqrt,
}


class FormulaError(ValueError):
    """`problem` names what is wrong, and `values` hold the details. The words are the caller's to choose."""

    def __init__(self, problem: str, **values: object) -> None:
        super().__init__(problem)
        self.problem, self.values = problem, values


def names_in(formula: str) -> set[str]:
    """The shape names that a formula uses. Raises FormulaError unless it is plain arithmetic."""
    return _names(_parse(formula))


def evaluate(formula: str, values: Mapping[str, float]) -> float:
    if missing := sorted(names_in(formula) - values.keys()):
        raise FormulaError("unknown_names", names=missing)
    try:
        result = _value(_parse(formula), {name: float(values[name]) for name in names_in(formula)})
    except (ArithmeticError, ValueError, TypeError) as error:
        raise FormulaError("undefined", cause=str(error)) from error
    if not 0 < result < math.inf:
        raise FormulaError("not_positive")
    return result


def evaluate_columns(formula: str, columns: Mapping[str, Any]) -> Any:
    """Over arrays, for a formula of only + - * and /."""
    return _value(_parse(formula), columns)


@lru_cache(maxsize=256)
def _parse(formula: str) -> ast.expr:
    if len(formula) > MAX_LENGTH:
        raise FormulaError("too_long", most=MAX_LENGTH)
    try:
        return ast.parse(formula.strip().replace("^", "**").replace("×", "*"), mode="eval").body
    except (SyntaxError, ValueError) as error:
        raise FormulaError("syntax") from error


def _names(node: ast.expr) -> set[str]:
    match node:
        case ast.Constant(value=int() | float()):
            return set()
        case ast.Name(id=name):
            return {name}
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
            return _names(left) | _names(right)
        case ast.Call(func=ast.Name(id=name), args=[_, *_] as arguments, keywords=[]) if name in FUNCTIONS:
            return set().union(*map(_names, arguments))
    raise FormulaError("not_allowed", functions=list(FUNCTIONS))


def _value(node: Any, values: Mapping[str, float]) -> float:
    if isinstance(node, ast.BinOp):
        return _OPERATORS[type(node.op)](_value(node.left, values), _value(node.right, values))
    if isinstance(node, ast.Call):
        function: Any = node.func
        return float(FUNCTIONS[function.id](*(_value(argument, values) for argument in node.args)))
    return values[node.id] if isinstance(node, ast.Name) else float(node.value)

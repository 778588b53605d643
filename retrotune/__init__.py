"""Tuning retrospectives: how much each parameter contributed, why, and what to stop searching.

>>> report = retrotune.analyze("sweep.csv", baseline={"block_m": 32})
>>> report.contributions
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dashboard import __version__

if TYPE_CHECKING:
    from attribution.records.errors import AmbiguousInput, GuessWarning, InputError, LeftOutWarning
    from retrotune.functions import analyze, compare, predict, recommend, shrink, transfer
    from retrotune.languages import set_language
    from retrotune.measuring import measure
    from retrotune.results.analysis import AnalysisResult
    from retrotune.results.comparison import ComparisonResult
    from retrotune.results.guidance import RecommendationResult, ShrinkResult
    from retrotune.results.measurement import MeasureResult
    from retrotune.results.prediction import PredictionResult
    from retrotune.results.run_comparison import RunComparisonResult
    from retrotune.results.transfer import TransferResult
    from retrotune.triton_recorder import record_triton

__all__ = [
    "AmbiguousInput",
    "AnalysisResult",
    "ComparisonResult",
    "GuessWarning",
    "InputError",
    "LeftOutWarning",
    "MeasureResult",
    "PredictionResult",
    "RecommendationResult",
    "RunComparisonResult",
    "ShrinkResult",
    "TransferResult",
    "__version__",
    "analyze",
    "compare",
    "measure",
    "predict",
    "recommend",
    "record_triton",
    "set_language",
    "shrink",
    "transfer",
]

_MODULES = {
    **dict.fromkeys(["analyze", "compare", "predict", "recommend", "shrink", "transfer"], "retrotune.functions"),
    **dict.fromkeys(["AmbiguousInput", "GuessWarning", "InputError", "LeftOutWarning"], "attribution.records.errors"),
    **dict.fromkeys(["RecommendationResult", "ShrinkResult"], "retrotune.results.guidance"),
    "AnalysisResult": "retrotune.results.analysis",
    "ComparisonResult": "retrotune.results.comparison",
    "set_language": "retrotune.languages",
    "measure": "retrotune.measuring",
    "MeasureResult": "retrotune.results.measurement",
    "record_triton": "retrotune.triton_recorder",
    "PredictionResult": "retrotune.results.prediction",
    "RunComparisonResult": "retrotune.results.run_comparison",
    "TransferResult": "retrotune.results.transfer",
}

if not TYPE_CHECKING:  # to a type checker it would make every misspelt name valid

    def __getattr__(name: str) -> Any:
        """Nothing heavy is imported until it is used."""
        if name not in _MODULES:
            raise AttributeError(f"module 'retrotune' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__

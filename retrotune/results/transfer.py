"""What `transfer` and `shrink(new_device=...)` return. A loss of 0.05 is 5% slower than a device's own best."""

from typing import Any

from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.transfer.build import LIST_EXPORTS, as_guide
from attribution.transfer.report import Portability, SharedShape
from attribution.transfer.words import headline
from retrotune.results.base import PageResult
from retrotune.results.guidance import ShrinkResult, export_name


class TransferResult(PageResult):
    def __init__(self, portability: Portability) -> None:
        self._portability = portability

    @property
    def headline(self) -> str:
        return str(headline(self._portability))

    @property
    def shapes(self) -> list[SharedShape]:
        """Those that were tuned on several devices."""
        return self._portability.shapes

    def json_fields(self) -> dict[str, Any]:
        own = self._portability
        scope = {"operator": own.operator, "dtype": own.dtype, "devices": own.devices}
        return {"headline": headline(own), **scope, "shapes": own.shapes, "caveats": own.caveats}

    def to_html(self) -> str:
        from dashboard.reports.transfer_page import as_html

        return as_html(self._portability, self._portability.first_tries.size_for(None))

    def __repr__(self) -> str:
        from dashboard.reports.transfer_text import as_terminal_text

        return as_terminal_text(self._portability)


class NewDeviceResult(ShrinkResult):
    """Its losses are on devices that were left out, not on shapes."""

    def __init__(self, portability: Portability, device: str, budget: int | None) -> None:
        self._portability, self._size = portability, portability.first_tries.size_for(budget)
        super().__init__(as_guide(portability, self._size, device))

    def export(self, format: str) -> str:
        """As triton, kernel-tuner, optuna, json, yaml or csv."""
        return super().export(_checked(format))

    def export_files(self, format: str) -> dict[str, str]:
        return super().export_files(_checked(format))

    def json_fields(self) -> dict[str, Any]:
        return super().json_fields() | {"left_out": self._portability.first_tries.outcomes(self._size)}

    def to_html(self) -> str:
        from dashboard.reports.transfer_page import as_html

        return as_html(self._portability, self._size)

    def __repr__(self) -> str:
        from dashboard.reports.transfer_text import first_tries_text

        return first_tries_text(self._portability, self._size)


def _checked(format: str) -> str:
    if export_name(format) not in LIST_EXPORTS:
        raise InputError(Message("transfer.no_such_export", format=format, formats=list(LIST_EXPORTS)))
    return format

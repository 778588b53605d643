"""What a format says of the columns of one table. Importing this costs nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from attribution.records.trials import Role

ROW = "row of the tool's table"  # an outcome that a reader may add, to see which rows became trials


@dataclass(frozen=True)
class Layout:
    format: str
    # Other columns are inferred. A "param" cell such as `Config(a=1, b=[2, 3])` becomes one column per name.
    roles: Mapping[str, Role] = field(default_factory=dict)
    strip: tuple[str, ...] = ()  # prefixes to take off the names of parameters and shapes
    inputs: tuple[str, ...] = ()  # columns that are sizes or parameters; the format does not say which
    needs_direction: bool = False  # the format does not say whether lower or higher is better

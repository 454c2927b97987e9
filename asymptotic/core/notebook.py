"""What notebooks and data frames look for in a result."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar


class Displayed:
    """A result that a notebook shows as its `summary`, which the package sets as it is imported."""

    summary: ClassVar[Callable[[object], str]]

    def _repr_html_(self) -> str:
        return Displayed.summary(self)


class NamedRow(list[Any]):
    """A list like any other, whose `_fields` pandas takes as the names of the columns."""

    def __init__(self, cells: Iterable[Any], names: Sequence[str]) -> None:
        super().__init__(cells)
        self._fields = names


def arrow_stream(columns: Mapping[str, Any], requested_schema: object) -> object:
    """The columns by Arrow's PyCapsule interface, which is how polars reads another's table."""
    import pyarrow

    return pyarrow.table(columns).__arrow_c_stream__(requested_schema)

"""Rows of figures, readable in a terminal and in a notebook."""

import html
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

MOST_ROWS_SHOWN = 60
SHARES = ("accuracy", "clean_accuracy", "drop", "perplexity_rise", "sdc_rate", "overhead")


def cell_text(column: str, value: Any) -> str:
    if value is None:
        return ""
    if column in SHARES:
        return f"{value:.2%}" if value == 0 or abs(value) >= 1e-4 else f"{value:.1e}"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


class Table(list[dict[str, Any]]):
    """A list of dicts. It shows those of `columns` that it has, and `to_pandas` gives all."""

    def __init__(self, rows: Iterable[dict[str, Any]], columns: Sequence[str]) -> None:
        super().__init__(
            {key: value for key, value in row.items() if not isinstance(value, list | dict)} for row in rows
        )
        self.columns = [name for name in columns if any(row.get(name) is not None for row in self)]

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(list(self))

    def _cells(self) -> list[list[str]]:
        cells = [[cell_text(name, row.get(name)) for name in self.columns] for row in self[:MOST_ROWS_SHOWN]]
        if len(self) > MOST_ROWS_SHOWN:
            cells.append([f"and {len(self) - MOST_ROWS_SHOWN} more", *[""] * (len(self.columns) - 1)])
        return [self.columns, *cells]

    def __repr__(self) -> str:
        if not self:
            return "[]"
        rows = self._cells()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows)
        return "\n".join("  ".join(line).rstrip() for line in lines)

    def _repr_html_(self) -> str:
        rows = (
            "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row)
            for index, row in enumerate(self._cells())
            for tag in ["td" if index else "th"]
        )
        return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"

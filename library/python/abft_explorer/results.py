"""What the commands return: the command line's JSON, with ways to show and to save it."""

import html
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from . import _engine, _job
from ._options import words_of
from .table import Table

if TYPE_CHECKING:
    import pandas

POINT_COLUMNS = ("method", "ber", "perplexity", "perplexity_rise", "accuracy", "drop", "sdc_rate", "overhead")
LAYER_COLUMNS = ("name", "kind", "flips", "alarms", "corrected", "recomputed", "zeroed", "overhead")
COLUMNS_BY_LIST = {
    "points": POINT_COLUMNS,
    "methods": ("method", "ber", "ber_low", "ber_high", "overhead"),
    "cells": ("layer", "bit", "sdc_rate"),
}


class Figure:
    """A notebook shows it. It is drawn by `abft plot`."""

    def __init__(self, printed: Mapping[str, Any], options: Mapping[str, Any]) -> None:
        self._printed = printed
        self._options = options
        with TemporaryDirectory(prefix="abft-") as folder:
            self.save(path := Path(folder, "figure.svg"))
            self.svg = path.read_text(encoding="utf-8")

    def save(self, path: str | os.PathLike[str]) -> None:
        """The name ends in .pdf, .svg, .png or .csv."""
        with TemporaryDirectory(prefix="abft-") as folder:
            result = Path(folder, "result.json")
            result.write_text(json.dumps(self._printed))
            _job.run(["plot", str(result), *words_of({**self._options, "out": path})])

    def _repr_svg_(self) -> str:
        return self.svg


class Result(Mapping[str, Any]):
    """Its keys are those of the command's JSON, and are attributes too."""

    def __init__(self, printed: dict[str, Any]) -> None:
        self._printed = printed

    def __getitem__(self, key: str) -> Any:
        return self._printed[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._printed)

    def __len__(self) -> int:
        return len(self._printed)

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key not in self._printed:
            raise AttributeError(f"This result has no {key!r}.")
        return self._printed[key]

    def table(self) -> Table:
        """A row for each point, method, or layer and bit."""
        for key, columns in COLUMNS_BY_LIST.items():
            if key in self:
                return Table(self[key], columns)
        return Table([self._printed], POINT_COLUMNS)

    def counts(self) -> Table:
        """A row for each layer, from `evaluate`."""
        return Table(self.layers, LAYER_COLUMNS)

    def to_pandas(self) -> "pandas.DataFrame":
        return self.table().to_pandas()

    def plot(self, path: str | os.PathLike[str] | None = None, **options: Any) -> Figure:
        """The options are those of `abft plot`. With a path, the figure is saved too."""
        figure = Figure(self._printed, options)
        if path is not None:
            figure.save(path)
        return figure

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the JSON, or the table where the name ends in .csv."""
        is_table = Path(path).suffix.lower() == ".csv"
        text = _engine.csv_text(json.dumps(self.table())) if is_table else self._saved_text()
        _engine.write_file(Path(path), text.encode())

    def _saved_text(self) -> str:
        return json.dumps(self._printed, indent=2) + "\n"

    def _remarks(self) -> list[str]:
        return [f"Note: {note}" for note in self.get("points", [self])[0].get("notes", [])]

    def _shown(self) -> Table:
        """Most cells of a vulnerability map are 0, so the worst come first."""
        table = self.table()
        if "cells" in self:
            table.sort(key=lambda cell: -cell["sdc_rate"])
        return table

    def __repr__(self) -> str:
        return "\n".join([repr(self._shown()), *self._remarks()])

    def _repr_html_(self) -> str:
        return self._shown()._repr_html_() + "".join(
            f"<p>{html.escape(line)}</p>" for line in self._remarks()
        )


class Tuning(Result):
    """`save` writes the tuned config, and the result itself passes as `config` to any function."""

    def __init__(self, printed: dict[str, Any]) -> None:
        super().__init__(printed)
        self._config = Path(printed["config"]).read_text(encoding="utf-8")

    def table(self) -> Table:
        """A row for each layer's settings."""
        return Table(
            self["layers"], ("name", "method", "t1", "t2", "block", "range", "uncorrectable", "overhead")
        )

    def _saved_text(self) -> str:
        return self._config

    def _remarks(self) -> list[str]:
        return [*super()._remarks(), *self["account"], self["verdict"]]

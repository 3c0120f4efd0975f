"""Reads the columns of arrays, and through narwhals those of any library's data frames."""

from collections.abc import Sequence
from contextlib import suppress
from numbers import Number
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

Data = Any  # an array, a data frame, a sparse matrix or nested lists


class Column(NamedTuple):
    """A value for each sample."""

    name: str
    values: NDArray[Any]
    categorical: bool = False
    """Its table declares the values to be categories, even if they are numbers."""

    def holds_numbers(self) -> bool:
        """Tell numbers from labels. Beside a column of text, NumPy holds numbers as objects."""
        if self.categorical or self.values.dtype.kind not in "fiuO":
            return False
        return self.values.dtype != object or all(map(_is_number, pd.Series(self.values).dropna()))


def columns(table: Data, stem: str) -> list[Column]:
    """Return the columns of a vector or a table. Those without a name are named after the stem."""
    if isinstance(table, pd.DataFrame):  # whose headings may repeat, which narwhals refuses
        return [columns(column, stem)[0] for _, column in table.items()]
    frame = table
    if not isinstance(table, np.ndarray):  # which narwhals is slow to pass through
        frame = nw.from_native(table, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        return [_column(series, stem) for series in frame.iter_columns()]
    if isinstance(frame, nw.Series):
        return [_column(frame, stem)]
    values = np.asarray(unmasked(table))
    if values.dtype.kind == "U" and isinstance(table, list | tuple):
        values = np.array(table, dtype=object)  # or numbers beside text would turn into text
    if values.dtype.names:
        return [Column(name, np.asarray(unmasked(table[name]))) for name in values.dtype.names]
    if values.ndim == 1:
        return [Column(stem, values, isinstance(table, pd.Categorical | pd.CategoricalIndex))]
    if values.ndim != 2:
        raise ValueError(f"{stem} must have one or two axes, not the shape {values.shape}")
    return list(map(Column, default_names(stem, values.shape[1]), values.T))


def default_names(stem: str, count: int) -> list[str]:
    """Return the names of the columns of a table that has none."""
    return [f"{stem}{k + 1}" for k in range(count)]


def _column(series: Any, stem: str) -> Column:
    name = stem if series.name in (None, "") else str(series.name)
    if series.dtype in (nw.Categorical, nw.Enum):
        return Column(name, np.fromiter(series.to_list(), object), categorical=True)
    return Column(name, np.asarray(series.to_native()))


def is_frame(table: Data) -> bool:
    """Tell a data frame of any library."""
    return not isinstance(table, np.ndarray) and nw.dependencies.is_into_dataframe(table)


def headings(table: Data) -> list[Any] | None:
    """Return the headings of a data frame's columns, which in pandas need not be text."""
    if isinstance(table, pd.DataFrame):  # narwhals takes seconds to check a million headings
        return list(table.columns)
    return nw.from_native(table, eager_only=True).columns if is_frame(table) else None


def split(table: Data, names: Sequence[str]) -> tuple[Data, Data]:
    """Return a data frame without the named columns, and one of those columns."""
    frame = nw.from_native(table, eager_only=True)
    return frame.drop(list(names)).to_native(), frame[:, list(names)].to_native()


def without(table: Data, names: Sequence[Any]) -> Data:
    """Return a table without those of the named columns that it has."""
    present = [name for name in names if name in (headings(table) or [])]
    return split(table, present)[0] if present else table


def unmasked(values: Data) -> Data:
    """Put NaN in place of the masked entries of a masked array, which NumPy would just unmask."""
    if not isinstance(values, np.ma.MaskedArray) or values.dtype.names or not values.mask.any():
        return values
    kind = np.result_type(values.dtype, np.float32) if values.dtype.kind in "fiub" else object
    return np.asarray(np.ma.filled(values.astype(kind), np.nan))


def label(value: Any) -> str:
    """Return a label as text. Equal numbers, such as 1 and 1.0, have the same."""
    if isinstance(value, np.number):
        value = value.item()
    is_whole = isinstance(value, float) and value.is_integer()
    return str(int(value) if is_whole else value)


def as_levels(column: Column, levels: Sequence[str]) -> Column:
    """Return a column as categories, with each number spelled as the level of its value is."""
    known, by_value = set(levels), {}
    for level in levels:
        with suppress(ValueError):
            by_value[float(level)] = level

    def spell(value: Any) -> Any:
        respelled = _is_number(value) and label(value) not in known
        return by_value.get(value, value) if respelled else value

    values = np.fromiter(map(spell, column.values.tolist()), object)
    return Column(column.name, values, categorical=True)


def _is_number(value: object) -> bool:
    return isinstance(value, Number) and not isinstance(value, bool)

"""Keeps data that has names from being paired by position against those names."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from . import _columns, _engine
from ._columns import Data


def check_rows(**tables: Data) -> None:
    """Refuse tables whose indexes say that their rows are not the same samples in the same order.

    They are not reordered, since scikit-learn's splitters and metrics would still pair them by
    position.
    """
    indexes = {
        role: table.index
        for role, table in tables.items()
        if isinstance(table, pd.Series | pd.DataFrame)
    }
    for (first, ours), (second, theirs) in combinations(indexes.items(), 2):
        if len(ours) != len(theirs) or ours.equals(theirs):  # the engine refuses other lengths
            continue
        differs = _as_text(ours) != _as_text(theirs)
        if not differs.any():
            continue
        row = differs.argmax()
        message = (
            f"{first} and {second} have different indexes: row {row} is {ours[row]} in {first} "
            f"and {theirs[row]} in {second}. Give {second}.loc[{first}.index] to pair the rows "
            f"by name, or {second}.to_numpy() to pair them by position"
        )
        if not (_may_count_rows(ours, theirs) or _may_count_rows(theirs, ours)):
            raise ValueError(message)
        if _is_integer(ours) and _is_integer(theirs) and not any(map(_is_default, (ours, theirs))):
            _engine.warn(f"{message}, as is done now")


def _may_count_rows(index: pd.Index, other: pd.Index) -> bool:
    """Tell whether an index may be pandas' default, or a fold of that, and so name no sample.

    If the other holds the same values in another order, the two may well be names.
    """
    rises = _is_integer(index) and index.is_monotonic_increasing
    return rises and set(_as_text(index)) != set(_as_text(other))


def check_columns(fitted: list[Any] | None, given: list[Any] | None) -> None:
    """Refuse the columns of the fit in another order. scikit-learn does only if they are text."""
    if fitted and given and fitted != given and set(fitted) == set(given):
        raise ValueError("X must have its columns in the same order as in fit")


def in_order_of(features: list[Any] | None, role: str, table: Data) -> Data:
    """Return a matrix over the features, or its diagonal, in their order if both have names."""
    if not isinstance(table, pd.Series) and not _columns.is_frame(table):
        return table
    table = _with_named_axes(role, table)
    if features is None:
        if len(table) > 1 and table.shape == (len(table),) * 2:
            _check_same_order(role, table)
        return table
    wanted = _as_text(features)
    for axis, index in enumerate(table.axes):
        if len(index) == 1 or _is_default(index):
            continue
        names = _as_text(index)
        absent = wanted.difference(names, sort=False)
        both_text = index.inferred_type == pd.Index(features).inferred_type == "string"
        if len(absent) == len(wanted) and not both_text:
            continue  # one side has names, and the other only numbers
        if len(absent) > 0:
            raise ValueError(f"{role} lacks the feature {absent[0]!r}")
        if names.has_duplicates:
            raise ValueError(f"{role} has the feature {names[names.duplicated()][0]!r} twice")
        table = table.take(names.get_indexer(wanted), axis=axis)
    return table


def _with_named_axes(role: str, table: Data) -> Data:
    """Return a table in pandas. A first column of text names the rows.

    A square one that has names on one axis alone, as all have in polars, has them on both.
    """
    if isinstance(table, pd.Series):
        return table
    if not isinstance(table, pd.DataFrame):
        table = pd.DataFrame({c.name: c.values for c in _columns.columns(table, role)})
    if table.size > 0 and isinstance(table.iloc[0, 0], str):
        table = table.set_index(table.columns[0])
    rows, columns = table.axes
    if len(rows) != len(columns):
        return table
    if _is_default(rows) and set(rows) != set(columns):
        return table.set_axis(columns, axis=0)
    if _is_default(columns) and set(rows) != set(columns):
        return table.set_axis(rows, axis=1)
    return table


def _check_same_order(role: str, table: pd.DataFrame) -> None:
    rows, columns = map(_as_text, table.axes)
    if not rows.equals(columns) and set(rows) == set(columns):
        raise ValueError(
            f"{role} has its rows in another order than its columns, "
            "and X has no names that say which order is its own"
        )


def _as_text(names: Any) -> pd.Index:
    return pd.Index([_columns.label(name) for name in names], dtype=object)


def _is_integer(index: pd.Index) -> bool:
    return bool(index.inferred_type == "integer")


def _is_default(index: pd.Index) -> bool:
    return _is_integer(index) and np.array_equal(index, np.arange(len(index)))

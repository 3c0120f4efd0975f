"""Finds the columns of X that hold levels. The engine makes their indicators."""

from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from . import _columns, _engine
from ._columns import Column, Data

Factors = dict[str, Any]  # the labels and codes of some columns, by their positions


def split(X: Data, patterns: Any) -> tuple[Data, Factors | None, list[Any]]:
    """Return X with zeros in the columns that some names or patterns pick, and their labels.

    As in the command, a pattern drops the columns that name the samples. Their headings come last.
    """
    if isinstance(patterns, str) or not np.iterable(patterns):
        patterns = [] if patterns is None else [patterns]
    if len(patterns) == 0:
        return X, None, []
    columns = _columns_of(X)
    headings = _columns.headings(X) or range(len(columns))
    names = list(map(str, headings))
    picked: set[int] = set()
    identifiers: set[int] = set()
    for pattern in map(str, patterns):
        named = [j for j, name in enumerate(names) if name == pattern]
        matches = {j for j, name in enumerate(names) if fnmatchcase(name, pattern)}
        if not named and not matches:
            raise ValueError(f"levels has {pattern!r}, which fits no column of X")
        identifiers |= set() if named else _identifiers(columns, matches)
        matches -= identifiers
        picked.update(named or [j for j in matches if not columns[j].holds_numbers()] or matches)
    identifiers -= picked
    if dropped := [headings[j] for j in sorted(identifiers)]:
        if not _columns.is_frame(X):  # in which `predict` could not find them again
            raise ValueError(f"column {dropped[0]} of X names the samples: drop it")
        _engine.warn(f"left out the columns of identifiers: {', '.join(map(str, dropped))}")
    kept = [j for j in range(len(columns)) if j not in identifiers]
    places = {place for place, j in enumerate(kept) if j in picked}
    return *_take(_columns.without(X, dropped), [columns[j] for j in kept], places), dropped


def _identifiers(columns: list[Column], among: set[int]) -> set[int]:
    """Return the columns of text that never repeats, or of whole numbers headed as names are."""
    request = {"headings": [columns[j].name for j in among]}
    of_samples = set(_engine.call("headings_of_samples", request) or [])

    def identifies(column: Column) -> bool:
        if column.holds_numbers():
            return column.name in of_samples and not (pd.Series(column.values).dropna() % 1).any()
        return not column.categorical and pd.Series(column.values).is_unique

    return {j for j in among if identifies(columns[j])}


def split_as_fitted(X: Data, sources: Any) -> tuple[Data, Factors | None]:
    """Do the same for new samples, given what a model's features were made from."""
    if not sources:
        return X, None
    columns = _columns_of(X)
    return _take(X, columns, {j for j, source in enumerate(sources) if "levels" in source})


def _columns_of(X: Data) -> list[Column]:
    if scipy.sparse.issparse(X) or not _columns.is_frame(X) and np.ndim(X) != 2:
        raise ValueError("levels needs X to be a data frame, or a dense array with two axes")
    return _columns.columns(X, "X")


def _take(X: Data, columns: list[Column], picked: set[int]) -> tuple[Data, Factors]:
    factors, numbers = {}, {}
    for j, column in enumerate(columns):
        numbers[j] = np.zeros(len(column.values)) if j in picked else column.values
        if j in picked:
            codes, values = pd.factorize(column.values, use_na_sentinel=False)
            factors[str(j)] = {"labels": list(map(_label, values)), "codes": codes.astype(np.int32)}
    frame, headings = pd.DataFrame(numbers), _columns.headings(X)
    return frame.set_axis(headings, axis=1) if headings else frame.to_numpy(), factors


def _label(value: Any) -> str:
    """Spell a level as the command does, to which TRUE is 1 and an empty cell is a gap."""
    if pd.isna(value):
        return ""
    return _columns.label(int(value) if isinstance(value, bool | np.bool_) else value)

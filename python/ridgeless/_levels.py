"""Finds the columns of X that hold levels. The engine makes their indicators."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from . import _columns
from ._columns import Column, Data

Factors = dict[str, Any]  # the labels and codes of some columns, by their positions


def split(X: Data, patterns: str | Sequence[str | int] | None) -> tuple[Data, Factors | None]:
    """Return X with zeros in the columns that some names or patterns pick, and their labels."""
    if patterns is None or len(patterns) == 0:
        return X, None
    columns = _columns_of(X)
    names = [str(name) for name in _columns.headings(X) or range(len(columns))]
    picked: set[int] = set()
    for pattern in [patterns] if isinstance(patterns, str) else map(str, patterns):
        named = [j for j, name in enumerate(names) if name == pattern]
        matches = [j for j, name in enumerate(names) if fnmatchcase(name, pattern)]
        if not named and not matches:
            raise ValueError(f"levels has {pattern!r}, which fits no column of X")
        picked.update(named or [j for j in matches if not columns[j].holds_numbers()] or matches)
    return _take(X, columns, picked)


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

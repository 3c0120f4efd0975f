"""Turns arrays, data frames and sparse matrices into the parts of a request."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from numpy.typing import NDArray
from sklearn.utils import assert_all_finite, check_array

from . import _columns, _names
from ._columns import Column, Data

# How scikit-learn checks X. The engine looks for NaN itself, which saves a pass.
X_CHECKS = {
    "accept_sparse": ["csc", "csr", "coo"],
    "dtype": [np.float64, np.float32, np.int8],
    "ensure_all_finite": False,
}


def features(X: Data) -> dict[str, Any]:
    """Return a checked X as the engine takes it. A contiguous array is not copied."""
    if not scipy.sparse.issparse(X):
        contiguous = X.flags.forc and X.flags.aligned
        return {"samples": X.shape[0], "values": X if contiguous else X.copy()}
    columns = X.tocsc()
    if not columns.has_canonical_format:
        columns = columns.copy()
        columns.sum_duplicates()
    return {
        "samples": X.shape[0],
        "starts": np.ascontiguousarray(columns.indptr, np.intp),
        "rows": np.ascontiguousarray(columns.indices, np.int32),
        "values": np.ascontiguousarray(columns.data, np.float64),
    }


@contextmanager
def naming_gaps(X: Data, *, imputes: bool, advice: str = "") -> Iterator[None]:
    """Put a refusal of X's values in scikit-learn's words."""
    try:
        yield
    except ValueError:
        try:
            assert_all_finite(X, allow_nan=imputes, input_name="X")
        except ValueError as error:
            raise ValueError(f"{error} {advice if 'NaN' in str(error) else ''}".strip()) from None
        raise


def names(headings: list[Any] | None) -> list[str] | None:
    """Return the headings of a data frame's columns, if all are text."""
    return headings if headings and all(isinstance(name, str) for name in headings) else None


def numbers(column: Column) -> dict[str, Any]:
    """Return a column of numbers as the engine takes it."""
    values = column.values
    if values.dtype == object:
        values = np.where(pd.isna(values), np.nan, values)
    if values.dtype.kind != "f":
        values = check_array(values, ensure_2d=False, dtype=float, ensure_all_finite=False)
    if np.isinf(values).any():
        raise ValueError(f"Input {column.name} contains infinity.")
    return {"name": column.name, "values": np.ascontiguousarray(values, np.float64)}


def numbers_or_labels(column: Column) -> dict[str, Any]:
    """Return a column as the engine takes it: as labels, unless it holds numbers."""
    if column.holds_numbers():
        return numbers(column)
    gaps_as_blanks = np.where(pd.isna(column.values), "", column.values.astype(object))
    return {"name": column.name, "labels": labels(column.name, gaps_as_blanks)}


def split_covariates(X: Data, covariates: Data, names: Sequence[str] | None) -> tuple[Data, Data]:
    """Return the features and the covariates, which are the named columns of X if there are any."""
    if names is None or len(names) == 0:
        return X, covariates
    if covariates is not None:
        raise ValueError("give covariates or covariate_columns, not both")
    names = [names] if isinstance(names, str) else names
    headings = _columns.headings(X) or []
    if absent := [name for name in names if name not in headings]:
        raise ValueError(
            f"covariate_columns needs X to be a data frame with a column {absent[0]!r}"
        )
    return _columns.split(X, names)


def covariates(table: Data, terms: Any = ()) -> list[dict[str, Any]]:
    """Return the columns of a table, which may be None, as a fitted model's terms need them."""
    if table is None:
        return []
    columns = _columns.columns(table, "covariate")
    known = [term["name"] for term in terms]
    fitted_without_names = known == _columns.default_names("covariate", len(columns))
    if fitted_without_names and not any(column.name in known for column in columns):
        columns = [column._replace(name=name) for column, name in zip(columns, known, strict=True)]
    levels = {term["name"]: term["levels"] for term in terms if "levels" in term}
    return [
        numbers_or_labels(_columns.as_levels(c, levels[c.name]) if c.name in levels else c)
        for c in columns
    ]


def weights(values: Data) -> NDArray[np.float64] | None:
    """Return a weight for each sample."""
    if values is None:
        return None
    if np.asarray(values).ndim != 1:
        raise ValueError("sample_weight must have one axis, with a weight for each sample")
    values = _columns.unmasked(values)
    checked = check_array(values, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    return np.ascontiguousarray(checked)


def labels(name: str, values: Data) -> list[str] | None:
    """Return a label for each sample, as text."""
    if values is None:
        return None
    shape = np.asarray(values).shape
    if len(shape) != 1:
        raise ValueError(f"{name} must have one axis, not the shape {shape}")
    values = _columns.columns(values, name)[0].values
    if pd.isna(values).any():
        raise ValueError(f"Input {name} contains NaN, at index {pd.isna(values).argmax()}.")
    return [_columns.label(value) for value in values.tolist()]


def options(given: Mapping[str, Any], headings: list[Any] | None) -> dict[str, Any]:
    """Return the options of a fit as the engine takes them."""
    bands = given.get("bands")
    request = {
        **given,
        "bands": [bands] if isinstance(bands, str) else bands,
        "missing": codes(given.get("missing")),
    }
    for role in ("covariance", "prior"):
        if not isinstance(given.get(role), str | os.PathLike | None):
            request[f"{role}_matrix"] = _matrix(role, request.pop(role), headings)
    return request


def codes(missing: Any) -> list[str] | None:
    """Return the codes for a missing value as the engine takes them.

    Each is also given as float32 rounds it. The empty text says that there are no others.
    """
    if missing is None:
        return None
    values = np.ravel(missing)
    if values.dtype.kind not in "fiu" or np.isinf(values).any():
        raise ValueError(f"missing must be a number or a list of numbers, not {missing!r}")
    spellings = [*values.tolist(), *values.astype(np.float32).tolist()]
    return [*(str(value) for value in dict.fromkeys(spellings)), ""]


def _matrix(role: str, value: Any, headings: list[Any] | None) -> NDArray[np.float64]:
    value = _names.in_order_of(headings, role, _columns.unmasked(value))
    if scipy.sparse.issparse(value):
        value = value.toarray()
    matrix = check_array(np.atleast_2d(value), dtype=np.float64, input_name=role)
    return np.ascontiguousarray(matrix)

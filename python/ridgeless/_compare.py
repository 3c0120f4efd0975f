"""Ranks the estimators by cross-validation."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from . import _columns, _data, _engine, _levels, _names
from ._columns import Column, Data
from ._model import ModelFile

_FOLDS = 10


def compare(
    X: Data,
    y: Data,
    estimators: str | Sequence[str] = (),
    *,
    classify: bool = False,
    sample_weight: Data = None,
    covariates: Data = None,
    groups: Data = None,
    folds: Data = _FOLDS,
    seed: int = 1,
    out: _engine.FilePath | None = None,
    backend: str | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    progress: bool = True,
    **options: Any,
) -> pd.DataFrame:
    """Rank methods by cross-validation, beside a constant. Tuning happens inside each fold.

    Parameters
    ----------
    estimators : names of methods
        By default ridge, the lasso, an rbf kernel and for labels logistic regression, each with
        the columns scaled and not, apart from any that would be slow.
    classify : bool
        Take numbers in y for labels, as text always is.
    sample_weight, covariates, groups : optional
        As for `Ridge.fit`.
    folds : int or array
        The most folds, which `seed` deals the samples into, or the fold of each sample.
    out : path, optional
        Refit the best estimator to all the data, and save its model there for `load`.
    **options
        The parameters of `Ridge` and `Classifier`. Each method takes those that apply to it.

    Returns
    -------
    DataFrame
        For each `target`, the `estimator`s from the best down, with the `score` in its
        `measure`, how far it is `behind` the best, and the standard errors of both. Several
        targets are also ranked together, with no `target`. `attrs["best"]` names the winner.
    """
    _names.check_rows(
        X=X, y=y, sample_weight=sample_weight, covariates=covariates, groups=groups, folds=folds
    )
    X, covariates = _data.split_covariates(X, covariates, options.pop("covariate_columns", None))
    X, levels, _ = _levels.split(X, options.pop("levels", None))
    headings = _columns.headings(X)
    X = check_array(_columns.unmasked(X), input_name="X", **_data.X_CHECKS)
    targets = _columns.columns(y, "y")
    counted = isinstance(folds, Integral)
    request = {
        **_data.options(options, headings),
        **_engine.compute(backend, threads, memory, progress),
        "X": _data.features(X),
        "names": _data.names(headings),
        "targets": [_data.numbers_or_labels(column) for column in targets],
        "classify": classify,
        "groups": _data.labels("groups", groups),
        "estimators": [estimators] if isinstance(estimators, str) else list(estimators),
        "sample_weight": _data.weights(sample_weight),
        "covariates": _data.covariates(covariates),
        "folds": folds if counted else _FOLDS,
        "fold_labels": None if counted else _data.labels("folds", folds),
        "seed": seed,
        "levels": levels,
        "out": out,
    }
    imputes = options.get("impute") is not None
    with _data.naming_gaps(X, imputes=imputes, advice='impute="mean" fills such cells.'):
        comparison = _engine.call("compare", request)
    if out and len(targets) == 1 and not targets[0].holds_numbers():
        _save_classes(out, targets[0])
    rankings = comparison.pop("targets")
    if "overall" in comparison:
        rankings.append(comparison.pop("overall"))
    table = pd.DataFrame(
        {"target": ranking.get("name"), "measure": ranking["measure"], **entry}
        for ranking in rankings
        for entry in ranking["ranking"]
    )
    table.attrs = comparison
    return table


def _save_classes(path: _engine.FilePath, target: Column) -> None:
    """Add the labels as y has them to a model's file, as `Classifier.save` does."""
    model = ModelFile(np.fromfile(path, np.uint8), path)
    by_text = {_columns.label(value): value for value in target.values.tolist()}
    classes = [by_text.get(name, name) for name in model.meta["targets"][0]["classes"]]
    _engine.call("save", {"path": path, "content": model.with_classes(np.array(classes, object))})

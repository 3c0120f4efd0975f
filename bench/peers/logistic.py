"""Logistic regression with its tuning, against LogisticRegressionCV with its defaults."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold

import timing
from cell import Array
from contest import Contest, Setup
from fits import Files

N, D, NEW = 500, 20000, 2000
TARGETS = {
    "colon": "y",
    "glass": "Type",
    "microbiome": "y",
    "mouse-coat": "y",
    "musk": "Class",
    "sonar": "Class",
    "stem-cells": "y",
    "stroke": "stroke",
}
Split = tuple[Array, Array, Array, Array]  # X and y to fit, and X and y to test on


def their_fit(x: Array, y: Array) -> Any:
    with warnings.catch_warnings(action="ignore"):  # it often stops before it has converged
        return LogisticRegressionCV().fit(x, y)


def our_fit(setup: Setup, files: Files) -> float:
    arguments = files.arguments("--estimator", "logistic", "--out", setup.folder / "ours.npz")
    return setup.whole_command("fit", *arguments)


def our_labels(setup: Setup, x: Array, y: Array, new: Array) -> NDArray[Any]:
    our_fit(setup, Files.save(setup, x, y, "fold"))
    model = np.load(setup.folder / "ours.npz")
    scores = new @ model["weights"] + model["intercept"]
    places = scores.argmax(axis=1) if scores.shape[1] > 1 else (scores[:, 0] >= 0).astype(int)
    return np.asarray(np.unique(y)[places])


def errors(setup: Setup, splits: Iterable[Split]) -> str:
    """Count both sides' mistakes, and raise if ours are more by over three standard errors."""
    ours, theirs = np.hstack(
        [
            [our_labels(setup, x, y, new) != truth, their_fit(x, y).predict(new) != truth]
            for x, y, new, truth in splits
        ]
    )
    excess, allowed = ours.sum() - theirs.sum(), 3 * np.sqrt((ours != theirs).sum())
    np.testing.assert_array_less(excess, allowed + 1, "ridgeless makes more mistakes")
    return f"error on new samples {ours.mean():.3f}, against {theirs.mean():.3f}"


def contest(setup: Setup, name: str, x: Array, y: Array, splits: Iterable[Split]) -> Contest:
    files = Files.save(setup, x, y)
    return Contest(
        f"logistic, {name}",
        "LogisticCV",
        lambda: our_fit(setup, files),
        lambda: timing.seconds(lambda: their_fit(*files.load())),
        lambda: errors(setup, splits),
    )


def wide(setup: Setup) -> Iterator[Contest]:
    generator = np.random.default_rng(1)
    x = generator.standard_normal((N + NEW, D)) / np.sqrt(np.arange(1, D + 1))
    for classes in 2, 4:
        scores = x @ generator.standard_normal((D, classes))
        y = (scores + generator.gumbel(size=scores.shape)).argmax(axis=1).astype(float)
        split = x[:N], y[:N], x[N:], y[N:]
        yield contest(setup, f"{N} × {D}, {classes} classes", x[:N], y[:N], [split])


def features(table: pd.DataFrame) -> Array:
    """Return the named columns of numbers, with their means in the gaps."""
    numbers = table.select_dtypes("number").filter(regex="^(?!Unnamed)")
    return np.ascontiguousarray(numbers.fillna(numbers.mean()), dtype=float)


def tables(setup: Setup) -> Iterator[Contest]:
    """The tables lie in a folder beside the wheat markers."""
    for name, target in TARGETS.items():
        table = pd.read_csv(setup.wheat.parent / "tables" / f"{name}.csv.gz")
        y = pd.factorize(table.pop(target))[0].astype(float)
        x = features(table)
        folds = StratifiedKFold(5, shuffle=True, random_state=1).split(x, y)
        splits = [(x[fitted], y[fitted], x[new], y[new]) for fitted, new in folds]
        yield contest(setup, name, x, y, splits)

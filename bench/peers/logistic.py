"""Logistic regression with its tuning, against LogisticRegressionCV with its defaults."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegressionCV

import timing
from cell import Array
from contest import Contest, Setup, in_process
from fits import Files
from splits import Study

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


def errors(setup: Setup, study: Study) -> str:
    x, y = study.x, study.y
    ours = [our_labels(setup, x[old], y[old], x[new]) != y[new] for old, new in study.splits]
    theirs = [their_fit(x[old], y[old]).predict(x[new]) != y[new] for old, new in study.splits]
    return study.judge("error rate", ours, theirs, slack=0)


def contest(setup: Setup, study: Study) -> Contest:
    x, y = study.x[: study.timed], study.y[: study.timed]
    files = Files.save(setup, x, y)
    return Contest(
        f"logistic, {study.name}",
        "LogisticCV",
        lambda: our_fit(setup, files),
        lambda: timing.seconds(lambda: their_fit(x, y)),
        lambda: errors(setup, study),
        in_process=lambda: in_process("Logistic", x, y),
    )


def wide(setup: Setup) -> Iterator[Contest]:
    generator = np.random.default_rng(1)
    x = generator.standard_normal((N + NEW, D)) / np.sqrt(np.arange(1, D + 1))
    for classes in 2, 4:
        scores = x @ generator.standard_normal((D, classes))
        y = (scores + generator.gumbel(size=scores.shape)).argmax(axis=1).astype(float)
        name = f"{N} × {D}, {classes} classes"
        yield contest(setup, Study.simulated(name, x, y, N, setup.repeats))


def features(table: pd.DataFrame) -> Array:
    """Return the named columns of numbers, with their means in the gaps."""
    numbers = table.select_dtypes("number").filter(regex="^(?!Unnamed)")
    return np.ascontiguousarray(numbers.fillna(numbers.mean()), dtype=float)


def tables(setup: Setup) -> Iterator[Contest]:
    """The tables lie in a folder beside the wheat markers."""
    for name, target in TARGETS.items():
        table = pd.read_csv(setup.wheat.parent / "tables" / f"{name}.csv.gz")
        y = pd.factorize(table.pop(target))[0].astype(float)
        yield contest(setup, Study.of_table(name, features(table), y, setup.repeats, classes=True))

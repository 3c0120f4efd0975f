"""Turns a model's file into an estimator."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import _engine
from ._classifier import Classifier, Logistic
from ._linear import LinearModel
from ._model import ModelFile
from ._regressors import Huber, Interpolator, Lasso, Ridge


def load(path: _engine.FilePath) -> Ridge | Lasso | Interpolator | Huber | Classifier:
    """Read a model that `save` or `ridgeless fit` wrote.

    The file holds all that predicting needs, but no held-out results.
    """
    model = ModelFile(np.frombuffer(Path(path).read_bytes(), np.uint8), path)
    _ = model.opened  # which refuses a file that is no model
    features, targets, settings = (model.meta[key] for key in ("features", "targets", "settings"))
    classifies = any("classes" in target for target in targets)
    if classifies and len(targets) > 1:
        raise ValueError(f"{path} has classes among several targets: use `ridgeless predict`")
    estimator = _class_of(settings, classifies=classifies)(
        method=settings["estimator"],
        covariance=settings.get("covariance"),
        prior=settings.get("prior"),
        fit_intercept=settings["intercept"],
        standardize=settings["standardize"],
        impute=settings.get("impute"),
    )
    _restore_study(estimator, model.meta)
    if sources := features.get("sources"):  # the columns of X, before levels became indicators
        names = [source.get("name", j) for j, source in enumerate(sources)]
        estimator.levels = [names[j] for j, source in enumerate(sources) if "levels" in source]
        features = {"count": len(names)} | ({"names": names} if "name" in sources[0] else {})
    estimator.n_features_in_ = features["count"]
    if "names" in features:
        estimator.feature_names_in_ = np.array(features["names"], dtype=object)
    choices = zip(targets, settings["choices"], strict=True)
    estimator._report = {"targets": [target | choice for target, choice in choices]}
    estimator._model, estimator._curves, estimator._held_out = model, [], None
    estimator._learn_targets(None)
    return estimator


def _class_of(
    settings: Any, *, classifies: bool
) -> type[Ridge | Lasso | Interpolator | Huber | Classifier]:
    method = settings["estimator"]
    if classifies:
        return Logistic if method == "logistic" else Classifier
    if method == "huber":
        return Huber
    if method == "lasso":
        return Lasso
    shrinks = method in ("ridge", "bayes") or "tuned" in settings["choices"][0]
    return Ridge if shrinks else Interpolator


def _restore_study(estimator: LinearModel, meta: Any) -> None:
    """Set the parameters that only some models' files have."""
    settings = meta["settings"]
    optional = {"cost", "threshold", "l1_ratio", "class_weight"}
    given = optional & settings.keys() & estimator.get_params().keys()
    estimator.set_params(**{key: settings[key] for key in given})
    if codes := meta["features"].get("missing"):
        numbers = pd.to_numeric(np.array(codes), errors="coerce")  # an array holds no words
        estimator.missing = numbers[~np.isnan(numbers)].tolist()
    if kernel := meta.get("kernel"):
        degree = f":degree={kernel['degree']}" if "degree" in kernel else ""
        estimator.kernel = kernel["kind"] + degree
    if bands := settings["choices"][0].get("bands"):
        estimator.bands = [band["name"] for band in bands if band["name"] != "other features"]

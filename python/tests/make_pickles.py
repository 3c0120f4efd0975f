"""Pickles fitted estimators beside their answers, for test_pickles.py.

Run it under a release, and keep the file that it writes in testdata:

    python make_pickles.py testdata/RELEASE.pickle
"""

import pickle
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from ridgeless import Classifier, GraphicalLasso, Interpolator, Ridge

TABLE = pd.read_csv(Path(__file__).parent / "testdata/table.csv", index_col="sample")
X, y = TABLE.filter(like="g"), TABLE["y"]
BATCH = np.resize([1.0, 2.0, 3.0], len(TABLE))
COVARIATES = {
    "pandas": TABLE[["site", "dose"]].assign(batch=pd.Categorical(BATCH)),
    "polars": pl.DataFrame({name: TABLE[name].tolist() for name in ("dose", "z")}),
    "objects": TABLE[["site", "dose"]].to_numpy(),
}
METHODS = "predict", "predict_proba", "decision_function", "mahalanobis"
ATTRIBUTES = (
    *("coef_", "intercept_", "covariate_coef_", "classes_", "feature_names_in_", "precision_"),
    *("penalty_", "snr_", "loo_rmse_", "loo_error_", "held_out_", "curve_"),
)


def fit_all() -> dict[str, Any]:
    """Return estimators by name. One that has covariates has their name."""
    gaps = X.mask(X > 4)
    return {
        "tuned": Ridge().fit(X, TABLE[["y", "y2"]]),
        "imputed": Ridge(0.1, impute="mean", standardize=True, independent=True).fit(gaps, y),
        "kernel": Ridge(kernel="rbf").fit(X, y),
        "bands": Ridge(bands=["g0:g4"]).fit(X, y),
        "optimal": Interpolator("optimal", covariance="ar1:rho=0.5").fit(X[:8], y[:8]),
        "booleans": Classifier(probability=True).fit(X, y > 0),
        "floats": Classifier().fit(X, BATCH),
        "text": Classifier("svm", cost=1, class_weight="balanced").fit(X, TABLE["site"]),
        "glasso": GraphicalLasso(0.5).fit(X),
        **{name: Ridge(0.1).fit(X, y, covariates=given) for name, given in COVARIATES.items()},
    }


def answers(name: str, model: Any) -> dict[str, np.ndarray]:
    """Return all that an estimator tells, of itself and of new samples."""
    extras = {"covariates": COVARIATES[name]} if name in COVARIATES else {}
    told = {key: getattr(model, key) for key in ATTRIBUTES if hasattr(model, key)}
    told |= {key: getattr(model, key)(X / 2, **extras) for key in METHODS if hasattr(model, key)}
    if hasattr(model, "predict_interval"):
        told["predict_interval"] = model.predict_interval(X / 2, 0.8, **extras)
    return {key: np.asarray(value) for key, value in told.items()}


if __name__ == "__main__":
    kept = [(name, m, m.get_params(), answers(name, m)) for name, m in fit_all().items()]
    Path(sys.argv[1]).write_bytes(pickle.dumps(kept))

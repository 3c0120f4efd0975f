"""Each option of a study reaches the engine."""

import io
from collections.abc import Callable

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn.linear_model
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.svm import SVC

import ridgeless
from ridgeless import Classifier, Ridge

pytestmark = pytest.mark.filterwarnings("ignore::ridgeless.RidgelessWarning")


def test_weights_and_gaps(X: np.ndarray, y: np.ndarray) -> None:
    weights, y[:4] = np.linspace(1, 3, len(X)), np.nan
    theirs = sklearn.linear_model.Ridge(0.1 * weights[4:].sum()).fit(X[4:], y[4:], weights[4:])
    assert_allclose(Ridge(0.1).fit(X, y, weights).coef_, theirs.coef_, atol=1e-10)


def test_held_out_predictions_of_the_users_folds(X: np.ndarray, y: np.ndarray) -> None:
    folds, theirs = np.arange(len(X)) % 3, sklearn.linear_model.Ridge(0.1 * len(X))
    refits = cross_val_predict(theirs, X, y, cv=PredefinedSplit(folds))
    assert_allclose(Ridge(0.1).fit(X, y, folds=folds).held_out_, refits)
    assert ridgeless.compare(X, y, "ridge", folds=folds).attrs["folds"] == 3


def test_a_covariate_has_no_penalty(X: np.ndarray) -> None:
    table = pd.DataFrame({"age": np.arange(30.0) ** 2, "site": pd.Categorical([1, 2, 7] * 10)})
    y = 2 * table["age"] + 5 * (table["site"] == 7)
    model = Ridge(0.1).fit(X, y, covariates=table)
    assert model.covariate_coef_[0] == pytest.approx(2)
    assert_allclose(model.predict(X, covariates=table.astype({"site": int})), y, atol=1e-8)
    with pytest.raises(ValueError, match="needs the covariate age"):
        model.predict(X)


def test_the_report_has_the_error_of_the_covariates_alone(X: np.ndarray, y: np.ndarray) -> None:
    table = pd.DataFrame({"age": np.arange(30.0)})
    refits = cross_val_predict(sklearn.linear_model.LinearRegression(), table, y, cv=len(y))
    report = Ridge(0.1).fit(X, y, covariates=table).report_
    assert report.loc["y", "covariates_rmse"] == pytest.approx(np.sqrt(np.mean((y - refits) ** 2)))


def test_a_kernel_is_scikit_learns(X: np.ndarray, y: np.ndarray) -> None:
    model = Ridge(0.1, kernel="rbf:gamma=0.2", fit_intercept=False).fit(X, y)
    theirs = KernelRidge(0.1 * len(X), kernel="rbf", gamma=0.2).fit(X, y)
    model.save("model.npz")
    assert_allclose(ridgeless.load("model.npz").predict(X / 2), theirs.predict(X / 2))
    assert not hasattr(model, "coef_")


def test_the_useful_band_gets_the_lower_penalty(X: np.ndarray, y: np.ndarray) -> None:
    useful, others = Ridge(bands=["0:4"]).fit(X, y).report_.loc["y", "bands"]
    assert useful["name"] == "0:4" and useful["lambda"] < others["lambda"]


@pytest.mark.parametrize("class_weight", [None, "balanced", {False: 1, True: 3}])
def test_a_soft_margin_is_scikit_learns(X: np.ndarray, y: np.ndarray, class_weight: object) -> None:
    options, labels = {"class_weight": class_weight}, y > 3
    ours = Classifier("svm", cost=0.3, **options).fit(X, labels)
    theirs = SVC(kernel="linear", C=0.3, tol=1e-8, **options).fit(X, labels)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)


def test_uncertainty_is_the_commands(
    X: np.ndarray, y: np.ndarray, command: Callable[..., str]
) -> None:
    def printed(model: Ridge | Classifier, flag: str) -> pd.DataFrame:
        model.save("model.npz")
        return pd.read_csv(io.StringIO(command("predict", "model.npz", "X.npy", flag)))

    np.save("X.npy", X)
    model, classifier = Ridge().fit(X, y), Classifier(probability=True).fit(X, y > 2)
    ends = printed(model, "--interval=0.8")[["y_low", "y_high"]]
    assert_allclose(model.predict_interval(X, 0.8), ends.T)
    chances = printed(classifier, "--probabilities")["y_True_probability"]
    assert_allclose(classifier.predict_proba(X)[:, 1], chances)
    assert np.mean(classifier.held_out_ != (y > 2)) == pytest.approx(classifier.loo_error_)


def test_a_sparse_matrix_is_fitted_by_its_entries(X: np.ndarray, y: np.ndarray) -> None:
    X[abs(X) < 0.6], X[0, 0] = 0, np.nan
    once = scipy.sparse.csc_array(X)
    halves = np.repeat(once.data / 2, 2), np.repeat(once.indices, 2), 2 * once.indptr
    dense = Ridge(0.1, impute="mean").fit(X, y)
    for sparse in once, scipy.sparse.csc_array(halves):
        assert_allclose(Ridge(0.1, impute="mean").fit(sparse, y).coef_, dense.coef_, atol=1e-12)
        assert_array_equal(sparse.toarray(), X)


def test_a_row_far_outside_gets_no_interval(X: np.ndarray, y: np.ndarray) -> None:
    model, new = Ridge().fit(X, y), X[:3].copy()
    new[1] += 20
    with pytest.warns(UserWarning, match=r"far outside .* row X\[1\]"):
        ends = model.predict_interval(new)
    assert np.isnan(ends).tolist() == [[False, True, False]] * 2


def test_a_level_without_the_target_gets_no_prediction(X: np.ndarray, y: np.ndarray) -> None:
    sites = pd.DataFrame({"site": list("abc") * 10})
    targets = pd.DataFrame({"u": y, "v": np.where(sites["site"] == "c", np.nan, y)})
    model = Ridge().fit(X, targets, covariates=sites)
    with pytest.warns(UserWarning, match=r"no prediction of the target v for row X\[2\]"):
        predictions = model.predict(X[:3], covariates=sites[:3])
    assert np.argwhere(np.isnan(predictions)).tolist() == [[2, 1]]


def test_labels_decisions_and_probabilities_agree(X: np.ndarray, y: np.ndarray) -> None:
    model = Classifier(probability=True).fit(X, y > np.quantile(y, 0.7))
    new = np.random.default_rng(3).standard_normal((200, 80)) * X.std(axis=0)
    labels = model.predict(new)
    assert (labels == (model.predict_proba(new)[:, 1] > 0.5)).all()
    assert (labels == (model.decision_function(new) > 0)).all()
    assert (labels != (new @ model.coef_[0] + model.intercept_ > 0)).any()

import io
import json
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn.linear_model
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneGroupOut,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ridgeless
from ridgeless import Classifier, GraphicalLasso, Interpolator, Ridge

Command = Callable[..., str]


def named(X: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(X).add_prefix("x")


def test_pipelines_searches_and_workers(X: np.ndarray, y: np.ndarray) -> None:
    def search(model: Any, grid: dict[str, list[float]]) -> np.ndarray:
        pipeline = make_pipeline(StandardScaler(), model)
        return GridSearchCV(pipeline, grid).fit(X, y).cv_results_["mean_test_score"]

    in_a_fold, theirs = 24, sklearn.linear_model.Ridge(24 * 0.1)
    assert_allclose(
        search(Ridge(), {"ridge__penalty": [0.1, 1]}),
        search(theirs, {"ridge__alpha": [in_a_fold * 0.1, in_a_fold]}),
    )
    assert_allclose(cross_val_score(Ridge(0.1), X, y, n_jobs=2), cross_val_score(theirs, X, y))


def test_a_pickle_predicts_alike(X: np.ndarray, y: np.ndarray) -> None:
    model = Ridge().fit(X, y)
    copy = pickle.loads(pickle.dumps(model))
    assert_array_equal(copy.predict(X), model.predict(X))
    assert (copy.penalty_, copy.loo_rmse_) == (model.penalty_, model.loo_rmse_)


@pytest.mark.parametrize("size", [1, 3])
def test_the_held_out_error_is_that_of_refits(X: np.ndarray, y: np.ndarray, size: int) -> None:
    groups = np.arange(len(X)) // size
    model = Ridge(0.1).fit(X, y, groups=groups)
    refit = sklearn.linear_model.Ridge(len(X) * 0.1)
    predictions = cross_val_predict(refit, X, y, groups=groups, cv=LeaveOneGroupOut())
    assert model.loo_rmse_ == pytest.approx(np.sqrt(np.mean((y - predictions) ** 2)), rel=1e-10)


def test_tuning_takes_a_point_of_its_curve(X: np.ndarray, y: np.ndarray) -> None:
    model = Ridge().fit(X, pd.Series(y, name="yield"))
    assert model.curve_.set_index("value")["rmse"][model.penalty_] == pytest.approx(model.loo_rmse_)
    assert model.report_.loc["yield", "penalty"] == model.penalty_


def test_an_interpolator_takes_a_covariance_in_any_form(X: np.ndarray, y: np.ndarray) -> None:
    sigma = 0.5 ** abs(np.subtract.outer(range(80), range(80)))
    spread = np.linalg.solve(sigma, X.T)
    table = pd.DataFrame(sigma, named(X).columns, named(X).columns)
    np.save("sigma.npy", sigma)
    shuffled = table.sample(frac=1, random_state=1)
    for covariance in sigma, "ar1:rho=0.5", Path("sigma.npy"), shuffled:
        model = Interpolator("min-variance", covariance=covariance, fit_intercept=False)
        assert_allclose(model.fit(named(X), y).coef_, spread @ np.linalg.solve(X @ spread, y))


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        named,
        np.ndarray.tolist,
        scipy.sparse.csr_array,
        scipy.sparse.csc_matrix,
        lambda X: X.astype(np.float32),
        lambda X: X.astype(np.int8),
        lambda X: X.astype(">f8"),
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    ],
)
def test_every_form_of_x_gives_the_same_fit(X: np.ndarray, y: np.ndarray, form: Any) -> None:
    X = np.round(4 * X)
    want, got = Ridge(0.1).fit(X, y), Ridge(0.1).fit(form(X), y)
    assert_allclose(got.coef_, want.coef_, atol=1e-12)
    assert_allclose(got.predict(form(X)), want.predict(X))


@pytest.mark.filterwarnings("ignore::ridgeless.RidgelessWarning")
@pytest.mark.parametrize("classes", [["aa", "Aa", "AA"], [10, 2, -1], [True, False], ["é", "z"]])
def test_labels_come_back_as_they_were(X: np.ndarray, classes: list[Any]) -> None:
    labels = np.resize(classes, len(X))
    model = Classifier("svm").fit(X, labels)
    assert model.classes_.tolist() == sorted(classes)
    assert_array_equal(model.predict(X), labels, strict=True)


def test_the_command_reads_our_models(X: np.ndarray, y: np.ndarray, command: Command) -> None:
    model = Ridge().fit(named(X), pd.Series(y, name="sugar"))
    model.save(Path("model.npz"))
    named(X).iloc[:, ::-1].to_csv("new.csv", index=False)
    printed = pd.read_csv(io.StringIO(command("predict", "model.npz", "new.csv")))
    assert_allclose(printed["sugar"], model.predict(named(X)))


@pytest.mark.parametrize("classes", [False, True])
def test_we_read_the_commands_models(
    X: np.ndarray, y: np.ndarray, command: Command, classes: bool
) -> None:
    target = np.where(y > 2, "high", "low") if classes else y
    named(X).assign(target=target).to_csv("data.csv", index=False)
    command("fit", "data.csv", "--target", "target", "--standardize")
    loaded = ridgeless.load("model.npz")
    own = (Classifier if classes else Ridge)(standardize=True).fit(named(X), target)
    assert repr(loaded) == repr(own)
    assert loaded.penalty_ == pytest.approx(own.penalty_)
    assert_allclose(loaded.coef_, own.coef_)
    assert loaded.score(named(X), target) == pytest.approx(own.score(named(X), target))


def test_precision_matrices_pass_both_ways(X: np.ndarray, command: Command) -> None:
    X = X[:, :8]
    model = GraphicalLasso(0.05).fit(named(X))
    model.save("precision.mtx")
    assert_array_equal(GraphicalLasso.load("precision.mtx").precision_, model.precision_)
    np.save("X.npy", X)
    command("glasso", "X.npy", "--alpha", "0.05")  # which replaces only a file of its own kind
    assert_allclose(GraphicalLasso.load("precision.mtx").precision_, model.precision_)
    given = GraphicalLasso(0.05, covariance="precomputed").fit(np.cov(X.T, bias=True))
    assert_allclose(given.precision_, model.precision_, atol=1e-8)


def test_compare_is_the_commands(X: np.ndarray, y: np.ndarray, command: Command) -> None:
    np.save("X.npy", X)
    np.save("y.npy", y)
    printed = json.loads(command("compare", "X.npy", "--y", "y.npy", "--folds", "5", "--json"))
    want = pd.DataFrame(printed["targets"][0]["ranking"])
    pd.testing.assert_frame_equal(ridgeless.compare(X, y, folds=5)[want.columns], want)


def test_a_method_may_tune_a_setting_of_its_own(X: np.ndarray, y: np.ndarray) -> None:
    model = ridgeless.Ridge(method="pcr").fit(X, y)
    assert model.tuned_["components"] in model.curve_["value"].to_numpy()
    assert ridgeless.Ridge().fit(X, y).tuned_ == {}
    model.save("model.npz")
    loaded = ridgeless.load("model.npz")
    assert (type(loaded), loaded.tuned_) == (ridgeless.Ridge, model.tuned_)
    assert "pcr" in ridgeless.compare(X, y, "pcr")["estimator"].to_numpy()

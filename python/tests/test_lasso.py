"""The models with an L1 penalty, against scikit-learn's."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import ElasticNet, LogisticRegression

import ridgeless

N, D = 30, 50
generator = np.random.default_rng(1)
X = generator.standard_normal((N, D))
SCORES = X[:, :3] + 0.5 * generator.standard_normal((N, 3))
WEIGHTS = generator.uniform(0.5, 2, N)


@pytest.mark.parametrize("ratio", [1, 0.3])
def test_the_lasso_has_the_weights_of_elastic_net(ratio: float) -> None:
    ours = ridgeless.Lasso(0.05, l1_ratio=ratio).fit(X, SCORES, sample_weight=WEIGHTS)
    theirs = ElasticNet(0.05, l1_ratio=ratio, tol=1e-13, max_iter=10**5).fit(X, SCORES, WEIGHTS)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, rtol=0, atol=1e-9)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, rtol=0, atol=1e-9)
    np.testing.assert_array_equal(ours.coef_ == 0, theirs.coef_ == 0)


@pytest.mark.parametrize("ratio", [1, 0.3])
@pytest.mark.parametrize("classes", [2, 3])
def test_sparse_logistic_regression_has_the_weights_of_saga(ratio: float, classes: int) -> None:
    y = SCORES[:, :classes].argmax(axis=1)
    ours = ridgeless.Logistic(0.05, l1_ratio=ratio).fit(X, y)
    theirs = LogisticRegression(
        C=1 / (N * 0.05), l1_ratio=ratio, solver="saga", tol=1e-11, max_iter=10**5, random_state=0
    ).fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, rtol=0, atol=1e-7)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), rtol=0, atol=1e-7)


def test_a_saved_lasso_loads_with_its_settings(tmp_path: Path) -> None:
    model = ridgeless.Lasso(l1_ratio=0.5).fit(X, SCORES[:, 0])
    model.save(tmp_path / "model.npz")
    loaded = ridgeless.load(tmp_path / "model.npz")
    assert isinstance(loaded, ridgeless.Lasso)
    assert (loaded.l1_ratio, loaded.penalty_) == (0.5, model.penalty_)
    assert model.penalty_ == model.curve_["value"][model.curve_["rmse"].idxmin()]
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))

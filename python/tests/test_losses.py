"""Logistic and Huber regression, against scikit-learn and SciPy."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import least_squares
from sklearn.linear_model import LogisticRegression

import ridgeless
from ridgeless import Huber, Logistic


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("shape", [(30, 50), (80, 5)])
def test_logistic_is_scikit_learns(shape: tuple[int, int], classes: int, tmp_path: Path) -> None:
    random = np.random.default_rng(1)
    X, y = random.standard_normal(shape) + 1, np.arange(shape[0]) % classes
    X[:, 0] += y
    weights = random.uniform(0.5, 2, len(y))
    ours = Logistic(0.05).fit(X, y, weights)
    theirs = LogisticRegression(C=1 / (0.05 * weights.sum()), solver="newton-cg", tol=1e-10)
    theirs.fit(X, y, weights)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-7)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-7)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-7)

    ours.save(tmp_path / "model.npz")
    loaded = ridgeless.load(tmp_path / "model.npz")
    assert isinstance(loaded, Logistic)
    assert_array_equal(loaded.predict_proba(X), ours.predict_proba(X))


def test_huber_is_scipys(tmp_path: Path) -> None:
    random = np.random.default_rng(2)
    X = random.standard_normal((60, 3))
    y = X @ [1, 2, 3] + random.standard_t(1.5, 60)
    ours = Huber(0, threshold=0.7, fit_intercept=False).fit(X, y)
    theirs = least_squares(
        lambda w: X @ w - y, np.zeros(3), lambda _: X, loss="huber", f_scale=0.7, ftol=1e-15
    )
    assert_allclose(ours.coef_, theirs.x, atol=1e-6)

    ours.save(tmp_path / "model.npz")
    loaded = ridgeless.load(tmp_path / "model.npz")
    assert isinstance(loaded, Huber)
    assert loaded.threshold == loaded.threshold_ == 0.7


def test_the_curve_has_the_loss_that_chose_the_penalty() -> None:
    random = np.random.default_rng(3)
    X = random.standard_normal((40, 10))
    y = X[:, 0] + random.standard_normal(40)
    for model in Logistic().fit(X, y > 0), Huber().fit(X, y):
        assert model.curve_.value[model.curve_.loss.idxmin()] == model.penalty_

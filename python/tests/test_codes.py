"""Codes for missing values."""

import numpy as np
import pytest
import scipy.sparse

import ridgeless


def with_gaps(code: float, dtype: type) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return genotypes with a code in some cells, the same with the columns' means there, and y."""
    random = np.random.default_rng(1)
    calls = random.integers(0, 3, (24, 30)).astype(float)
    gaps = random.random(calls.shape) < 0.05
    means = np.nanmean(np.where(gaps, np.nan, calls), axis=0)
    y = calls[:, 0] + random.standard_normal(24)
    return np.where(gaps, code, calls).astype(dtype), np.where(gaps, means, calls), y


@pytest.mark.parametrize(
    ("code", "dtype"), [(-127, np.int8), (-1, np.int8), (9, np.float64), (-999.9, np.float32)]
)
def test_a_code_is_refused_until_it_is_declared(code: float, dtype: type) -> None:
    X, filled, y = with_gaps(code, dtype)
    advice = rf"give missing={code}\d*, and if it is a number, give missing=\(\)"
    for refused in X, scipy.sparse.csr_array(X):
        with pytest.raises(ValueError, match=advice):
            ridgeless.Ridge(0.1, impute="mean").fit(refused, y)
    with pytest.raises(ValueError, match=advice):
        ridgeless.compare(X, y)

    with pytest.warns(UserWarning, match="filled"):
        model = ridgeless.Ridge(0.1, impute="mean", missing=code).fit(X, y)
        model.save("model.npz")
        predicted = ridgeless.load("model.npz").predict(X)
    centred = filled - filled.mean(axis=0)
    weights = np.linalg.solve(centred.T @ centred + 2.4 * np.eye(30), centred.T @ y)
    np.testing.assert_allclose(predicted, centred @ weights + y.mean(), atol=1e-10)


def test_a_code_may_be_declared_a_number() -> None:
    X, _, _ = with_gaps(999, np.float64)
    y = X[:, :3].sum(axis=1)
    model = ridgeless.Interpolator(missing=()).fit(X[:, :3], y)
    np.testing.assert_allclose(model.coef_, 1)


def test_a_code_in_a_new_sample_is_refused() -> None:
    X, filled, y = with_gaps(-9, np.float64)
    model = ridgeless.Ridge(0.1).fit(filled, y)
    i, j = np.argwhere(X == -9)[0]
    with pytest.raises(ValueError, match=rf"at \[0, {j}\]: -9 looks like a code"):
        model.predict(X[[i]])
    predicted = model.set_params(missing=()).predict(X[[i]])
    np.testing.assert_allclose(predicted, X[[i]] @ model.coef_ + model.intercept_)


def test_missing_takes_only_numbers(X: np.ndarray, y: np.ndarray) -> None:
    with pytest.raises(ValueError, match="missing must be a number"):
        ridgeless.Ridge(missing="NA").fit(X, y)

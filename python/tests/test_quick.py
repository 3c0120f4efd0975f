"""What makes small calls fast, `quick=True` among it, changes no model and no answer."""

import copy
import gc
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import r2_score

from ridgeless import Classifier, Interpolator, Ridge, RidgelessWarning


@pytest.mark.parametrize("model", [Ridge(0.5), Ridge(kernel="rbf"), Interpolator()], ids=repr)
def test_a_quick_fit_predicts_alike_and_reports_no_error(model: Ridge | Interpolator) -> None:
    generator = np.random.default_rng(3)
    X, new = generator.standard_normal((2, 30, 50))
    y = X[:, 0] + generator.standard_normal(30)
    whole = model.fit(X, y).predict(new)
    assert np.isfinite(model.report_.loo_rmse.iloc[0])

    model.set_params(quick=True).fit(X, y)
    assert_allclose(model.predict(new), whole, atol=1e-12)
    assert "loo_rmse" not in model.report_


def test_a_quick_classifier_has_labels_and_no_probabilities() -> None:
    X = np.random.default_rng(1).standard_normal((40, 60))
    y = np.where(X[:, 0] > 0, "high", "low")
    model = Classifier(penalty=0.01, quick=True, probability=True).fit(X, y)
    np.testing.assert_allclose(model.coef_, Classifier(penalty=0.01).fit(X, y).coef_, atol=1e-12)
    assert model.predict(X).tolist() == y.tolist()
    with pytest.raises(ValueError, match="without quick"):
        model.predict_proba(X)


@pytest.mark.parametrize("d", [20, 5000])
def test_an_open_model_outlives_its_copies(d: int) -> None:
    """The smaller model stays open after its fit, and the larger opens for a prediction."""
    X = np.random.default_rng(1).standard_normal((30, d))
    model = Ridge(0.1).fit(X, X[:, 0])
    expected = X @ model.coef_ + model.intercept_
    for _ in range(2):
        np.testing.assert_allclose(model.predict(X), expected, atol=1e-12)
        for duplicate in (copy.copy, copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))):
            model = duplicate(model)
            gc.collect()
            np.testing.assert_allclose(model.predict(X), expected, atol=1e-12)


@pytest.mark.parametrize("spread", [1.0, 0.0])
def test_the_score_is_that_of_scikit_learn(spread: float) -> None:
    X = np.random.default_rng(1).standard_normal((30, 5))
    model, y = Ridge(1.0).fit(X, X[:, :2]), X[:, :2] * [1, spread]
    assert model.score(X, y) == pytest.approx(r2_score(y, model.predict(X)), abs=1e-14)


def test_a_plain_array_gets_every_check_of_predict(X: np.ndarray, y: np.ndarray) -> None:
    model = Ridge().fit(X, np.column_stack([y, y**2]))
    assert_allclose(model.predict(X[:3]), X[:3] @ model.coef_.T + model.intercept_)
    with pytest.warns(RidgelessWarning, match=r"far outside .* X\[0\]"):
        model.predict(X[:1] + 5)
    for value, message in (np.nan, "NaN"), (np.inf, "infinity"), (-999, "looks like a code"):
        with pytest.raises(ValueError, match=message):
            model.predict(np.where(np.arange(80) == 7, value, X[:1]))
    with pytest.raises(ValueError, match="X has 79 features"):
        model.predict(X[:1, 1:])
    with pytest.raises(ValueError, match="missing"):
        model.set_params(missing=X[0, 0]).predict(X[:1])
    with pytest.raises(ValueError, match="unknown backend"):
        model.set_params(missing=None, backend="abacus").predict(X[:1])

"""The order of the rows counts only where `series=True` says so."""

import numpy as np
import pytest
import scipy.signal
from numpy.testing import assert_allclose

import ridgeless
from ridgeless import Ridge

pytestmark = pytest.mark.filterwarnings("ignore::ridgeless.RidgelessWarning")


@pytest.fixture
def drift() -> np.ndarray:
    """Return columns of noise, in which each row follows the last."""
    noise = np.random.default_rng(1).standard_normal((120, 151))
    return np.asarray(scipy.signal.lfilter([1], [1, -0.9], noise, axis=0))


def test_a_fit_gives_both_errors(drift: np.ndarray) -> None:
    X, y = drift[:, 1:], drift[:, 0]
    with pytest.warns(ridgeless.RidgelessWarning, match="series=True"):
        model = Ridge().fit(X, y)
    report, declared = model.report_.iloc[0], Ridge(series=True).fit(X, y).report_.iloc[0]
    assert report.loo_rmse < 0.6 * y.std() < 0.9 * y.std() < report.series_rmse
    assert report.series_rmse == declared.loo_rmse

    order = np.random.default_rng(2).permutation(len(y))
    shuffled = Ridge().fit(X[order], y[order])
    assert_allclose(shuffled.coef_, model.coef_, atol=1e-10)
    assert "series_rmse" not in shuffled.report_


def test_a_comparison_gives_both_errors(drift: np.ndarray) -> None:
    X, y = drift[:, 1:], drift[:, 0]
    both = ridgeless.compare(X, y, "ridge").set_index("estimator")
    declared = ridgeless.compare(X, y, "ridge", series=True).set_index("estimator")
    assert both.series_rmse.to_dict() == declared.score.to_dict()


def test_a_series_is_not_independent(drift: np.ndarray) -> None:
    with pytest.raises(ValueError, match="give series=True or independent=True, not both"):
        Ridge(series=True, independent=True).fit(drift[:, 1:], drift[:, 0])

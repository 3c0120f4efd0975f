"""Every documented setting passes scikit-learn's checks, but for those that it states."""

import os
from typing import Any

import pytest
from sklearn.utils.estimator_checks import check_estimator

from ridgeless import (
    Classifier,
    GraphicalLasso,
    Huber,
    Interpolator,
    Lasso,
    Logistic,
    Ridge,
    expected_failed_checks,
)

AR1 = "ar1:rho=0.5"
WITHOUT_EXCEPTIONS = [
    Ridge(),
    Ridge(0.1, fit_intercept=False, impute="mean", missing=-999, precision="mixed"),
    Ridge(method="bayes", prior=AR1),
    Ridge(kernel="laplace:gamma=0.1"),
    Interpolator(),
    Interpolator("min-bias", prior=AR1),
    Interpolator("min-variance", covariance="diagonal"),
    Interpolator("optimal", covariance="ledoit-wolf"),
    Interpolator("empirical"),
    Interpolator("empirical-prior"),
    Interpolator("descent"),
    Classifier(),
    Classifier("min-norm", class_weight="balanced"),
    Logistic(0.01),
    Lasso(0.01, l1_ratio=0.5),
    GraphicalLasso(),
]
WITH_EXCEPTIONS = [
    Ridge(standardize=True),
    Ridge(independent=True),
    Ridge(series=True),
    Ridge(method="bayes", snr=2),
    Ridge(0.1, kernel="polynomial:gamma=0.1"),
    Classifier("svm"),
    Classifier("average"),
    Classifier(probability=True),
    Classifier(class_weight={0: 1, 1: 2}),
    Logistic(),
    Huber(),
    GraphicalLasso(assume_centered=True),
    GraphicalLasso(covariance="precomputed"),
]
# These refit for each held-out sample or each candidate, and take seconds.
SLOW = [
    Ridge(bands=["0:0"]),
    *(Ridge(kernel=kind) for kind in ("rbf", "laplace", "polynomial")),
    Interpolator(kernel="rbf"),
    Classifier("lda"),
    Lasso(),
    Logistic(l1_ratio=1),
    Classifier("cluster"),
    Classifier("svm", cost=1),
    Classifier("svm", cost=1, kernel="rbf", class_weight="balanced", probability=True),
]

pytestmark = pytest.mark.filterwarnings("ignore")


def statuses(estimator: Any) -> set[str]:
    """Run the checks. One that fails raises, unless the estimator states it."""
    results = check_estimator(estimator, expected_failed_checks=expected_failed_checks(estimator))
    return {result["status"] for result in results} - {"skipped"}


@pytest.mark.parametrize("estimator", WITHOUT_EXCEPTIONS, ids=repr)
def test_most_settings_pass_every_check(estimator: Any) -> None:
    assert expected_failed_checks(estimator) == {}
    assert statuses(estimator) == {"passed"}


@pytest.mark.parametrize("estimator", WITH_EXCEPTIONS, ids=repr)
def test_the_others_state_their_exceptions(estimator: Any) -> None:
    assert statuses(estimator) == {"passed", "xfail"}


@pytest.mark.skipif("RIDGELESS_ALL_CHECKS" not in os.environ, reason="set RIDGELESS_ALL_CHECKS")
@pytest.mark.parametrize("estimator", SLOW, ids=repr)
def test_the_slow_settings(estimator: Any) -> None:
    assert statuses(estimator) - {"xfail"} == {"passed"}

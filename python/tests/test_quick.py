"""`quick=True` changes the report, and not the model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ridgeless import Interpolator, Ridge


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

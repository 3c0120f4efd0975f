"""The pickles of earlier releases open whole, and answer as they did."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from make_pickles import COVARIATES, X, answers
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import ridgeless

KEPT = [
    pytest.param(*entry, id=f"{path.stem}-{entry[0]}")
    for path in sorted(Path(__file__).parent.glob("testdata/*.pickle"))
    for entry in pickle.loads(path.read_bytes())
]

pytestmark = pytest.mark.filterwarnings("ignore::ridgeless.RidgelessWarning")


@pytest.mark.parametrize(("name", "model", "parameters", "before"), KEPT)
def test_an_old_pickle_answers_as_before(
    name: str, model: Any, parameters: dict[str, Any], before: dict[str, np.ndarray]
) -> None:
    assert clone(model).get_params().items() >= parameters.items()
    now = answers(name, model)
    for key, want in before.items():
        if want.dtype.kind == "f":  # another processor may round its sums otherwise
            assert_allclose(now[key], want, rtol=1e-12, atol=1e-12, strict=True, err_msg=key)
        else:
            assert_array_equal(now[key], want, strict=True, err_msg=key)
    if "predict" in before:
        model.save("model.npz")
        predicted = ridgeless.load("model.npz").predict(X / 2, covariates=COVARIATES.get(name))
        assert predicted.tolist() == now["predict"].tolist()


def test_the_pickles_are_there() -> None:
    assert len(KEPT) >= 12

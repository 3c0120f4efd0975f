import runpy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge, SGDRegressor
from sklearn.svm import SVR

import ridgeless

SMALL = {"n": 10, "d": 30, "repeats": 3, "estimators": ["ridge"], "plot.formats": ["svg"]}
EXAMPLES = Path(__file__).parents[2] / "examples" / "figures"


def ridge_map(X: np.ndarray, y: np.ndarray, penalty: float = 0.3) -> np.ndarray:
    return np.linalg.solve(X @ X.T + len(X) * penalty * np.eye(len(X)), X).T


def of(result: ridgeless.SweepResult, estimator: str, columns: Any) -> np.ndarray:
    return result.trials.loc[result.trials["estimator"] == estimator, columns].to_numpy(float)


@pytest.mark.parametrize("name", ["bagging", "distillation", "preconditioning"])
def test_each_example_lies_on_its_limit(name: str) -> None:
    path = EXAMPLES / f"{name}.py"
    assert len(path.read_text().splitlines()) < 40
    result = runpy.run_path(str(path))["result"]
    rows = result.summary
    assert (abs(rows["risk"] - rows["theory"]) < 0.03 * rows["theory"] + 3 * rows["risk_se"]).all()
    assert "Solid lines: limits in theory" in (result.folder / "risk.svg").read_text()


@pytest.mark.parametrize(
    "settings",
    [
        {"d": [6, 30], "covariance": "ar1:rho=0.6", "prior": "exponential"},
        {"risk": ["conditional", "realized"], "test.covariance": "exponential"},
        {"features": {"kind": ["first", "projection"], "count": [5, 20]}},
        {"n": [1, 2], "d": [1, 3]},
        {"model": "random-features", "d": 5, "width": 25},
        {"model": "mixture", "flip": 0.2},
        {"model": "teacher", "link": "logit", "covariance": "ar1:rho=0.6"},
    ],
)
def test_ridges_map_has_ridges_risk(settings: dict[str, Any]) -> None:
    spec = SMALL | {"ridge.lambda": 0.3, "columns": ["norm", "train_error"]} | settings
    result = ridgeless.sweep(spec, estimators={"mine": ridge_map})
    columns = ["risk", "bias", "variance", "norm", "train_error"]
    assert_allclose(of(result, "mine", columns), of(result, "ridge", columns), rtol=1e-9)
    if "risk.kind" in result.summary and "risk" not in settings:
        assert set(result.summary["risk.kind"]) == {"expected"}


def test_a_trial_holds_the_truth_and_repeatable_random_numbers() -> None:
    seen: list[Any] = []

    def witness(X: np.ndarray, y: np.ndarray, trial: ridgeless.Trial) -> np.ndarray:
        seen.append((trial, trial.covariance, trial.rng.random()))
        return trial.w

    spec = SMALL | {"covariance": "ar1:rho=0.5", "noise": 0.25, "repeats": 2}
    for seed in 1, 1, 2:
        result = ridgeless.sweep(spec | {"seed": seed}, None, {"mine": witness}, threads=1)
    assert_allclose(of(result, "mine", "risk"), 0.25)
    first = ridgeless.simulate(spec).w  # a GPU runs the trials in any order
    trial, covariance, _ = next(one for one in seen if np.array_equal(one[0].w, first))
    assert_allclose(covariance, 0.5 ** abs(np.arange(30) - np.arange(30)[:, None]), atol=1e-15)
    assert (trial.noise, trial.cell["n"], trial.cell["covariance.rho"]) == (0.25, 10, 0.5)
    draws = [number for _, _, number in seen]
    assert set(draws[:2]) == set(draws[2:4]) and len(set(draws)) == 4
    with pytest.raises(RuntimeError, match="until the function returns"):
        print(trial.covariance)


def test_options_are_axes_whose_trials_are_reused(command: Any) -> None:
    calls = []

    def mine(X: np.ndarray, y: np.ndarray, penalty: float, steps: int) -> dict[str, Any]:
        calls.append((penalty, steps))
        return {"weights": ridge_map(X, y, penalty) @ y, "twice": 2 * penalty, "gap": np.nan}

    def run(penalties: list[float]) -> ridgeless.SweepResult:
        spec = SMALL | {"mine": {"penalty": penalties, "steps": 2}, "plot.y": "twice"}
        return ridgeless.sweep(spec, "out", {"mine": mine}, versions={"mine": 1})

    run([0.5, 1.0])
    assert {(type(penalty), type(steps)) for penalty, steps in calls} == {(float, int)}
    calls.clear()
    result = run([0.5, 1.0, 4.0])
    assert calls == [(4.0, 2)] * 3
    rows = result.summary[result.summary["estimator"] == "mine"]
    assert list(rows["twice"]) == list(2 * rows["mine.penalty"]) == [1, 2, 8]
    assert_array_equal(of(result, "mine", "twice"), np.repeat([1, 2, 8], 3))
    before = Path("out/summary.csv").read_text()
    command("report", "out")
    assert Path("out/summary.csv").read_text() == before


def test_a_theory_fills_its_column_and_its_failure_is_named() -> None:
    theories = {"mine": lambda cell, penalty: penalty / (cell["d"] - 20)}
    spec = SMALL | {"d": [20, 30], "mine.penalty": [1, 2], "estimators": []}
    with pytest.warns(ridgeless.RidgelessWarning, match="theory of mine .*d=20.*ZeroDivision"):
        result = ridgeless.sweep(spec, estimators={"mine": ridge_map}, theories=theories)
    assert_array_equal(result.summary["theory"], [np.nan, np.nan, 0.1, 0.2])
    assert list(ridgeless.theory(spec | {"d": 30}, theories=theories)["theory"]) == [0.1, 0.2]


def test_a_part_that_a_theory_leaves_out_is_unknown() -> None:
    limits = ridgeless.theory(SMALL, theories={"mine": lambda cell: {"risk": 2, "bias": 0.3}})
    assert_array_equal(limits[["theory_bias", "theory_variance"]].iloc[-1], [0.3, np.nan])


def test_a_scikit_learn_estimator_stands_for_a_function() -> None:
    spec = SMALL | {"risk": "realized", "ridge.lambda": [0.1, 1], "theirs.alpha": [1, 10]}
    result = ridgeless.sweep(spec, estimators={"theirs": Ridge()})
    assert_allclose(of(result, "theirs", "risk"), of(result, "ridge", "risk"), rtol=1e-9)
    first, again = (ridgeless.sweep(SMALL, None, {"sgd2": SGDRegressor(tol=1)}) for _ in "12")
    pd.testing.assert_frame_equal(first.trials, again.trials)
    with pytest.raises(ValueError, match="must be linear"):
        ridgeless.sweep(SMALL, estimators={"theirs": SVR()})


def test_faults_are_named() -> None:
    def sweep(function: Any, **settings: Any) -> None:
        ridgeless.sweep(SMALL | settings, estimators={"mine": function})

    with pytest.raises(ZeroDivisionError, match="in the estimator 'mine', at .*'share': 0"):
        sweep(lambda X, y, share: 1 / share, mine={"share": 0})
    with pytest.raises(ValueError, match=r"'mine' must return .* of shape \(10, 30\)"):
        sweep(lambda X, y: X)
    with pytest.raises(ValueError, match="mine.penalti is set, but 'mine' has no such parameter"):
        sweep(ridge_map, mine={"penalti": 1})
    with pytest.raises(ValueError, match="the measure 'all' of 'mine' must be a number"):
        sweep(lambda X, y: {"weights": X[0], "all": y})
    with pytest.warns(ridgeless.RidgelessWarning, match="failed: mine .* not finite"):
        sweep(lambda X, y: X.T * np.nan)
    with pytest.warns(ridgeless.RidgelessWarning, match='"risk" needs a name that no column has'):
        sweep(lambda X, y: {"weights": X[0], "risk": 1})
    with pytest.warns(ridgeless.RidgelessWarning, match='no column "cosin"; did you mean'):
        sweep(lambda X, y: {"weights": X[0], "cosine": 1}, **{"plot.y": "cosin"})


def test_a_function_may_catch_the_lack_of_memory_for_the_covariance() -> None:
    def careful(X: np.ndarray, y: np.ndarray, trial: ridgeless.Trial) -> np.ndarray:
        with pytest.raises(MemoryError):
            print(trial.covariance)
        return trial.w

    spec = SMALL | {"d": 20_000, "repeats": 1}
    with pytest.warns(ridgeless.RidgelessWarning, match="failed: .*memory"):
        ridgeless.sweep(spec, estimators={"mine": careful}, memory="200MiB", threads=1)

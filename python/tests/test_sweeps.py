import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ridgeless

Command = Callable[..., str]
SMALL = {"n": 10, "d": 30, "repeats": 4, "estimators": ["min-norm"], "plot.formats": ["svg"]}


def zero(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.zeros(X.shape[1])


def test_the_command_finishes_our_sweep_and_we_finish_its(command: Command) -> None:
    ridgeless.sweep(SMALL, "shared")
    command("sweep", "shared/sweep.toml", "--set", "repeats=6", "--out", "shared")
    logs = Path("shared/trials.store").iterdir()
    assert sorted(len(log.read_text().splitlines()) for log in logs) == [2, 4]
    result = ridgeless.sweep(SMALL, "shared", settings={"repeats": 9})
    assert result.computed == 3
    whole = ridgeless.sweep(Path("shared/sweep.toml"), "whole")
    assert whole.computed == 9
    pd.testing.assert_frame_equal(result.trials, whole.trials, check_exact=True)


def test_a_functions_trials_are_reused_only_under_a_version() -> None:
    def computed(**versions: str) -> int:
        return ridgeless.sweep(SMALL, estimators={"mine": zero}, versions=versions).computed

    assert [computed(), computed()] == [4, 4]
    assert [computed(mine="1"), computed(mine="1"), computed(mine="2")] == [4, 0, 4]


def test_a_functions_exception_comes_back_and_the_trials_before_it_stay() -> None:
    calls = []

    def fails_once(X: np.ndarray, y: np.ndarray) -> np.ndarray:
        calls.append(y)
        return zero(X, y) if len(calls) != 3 else {}["absent"]

    options: Any = {"estimators": {"mine": fails_once}, "versions": {"mine": 1}, "threads": 1}
    with pytest.raises(KeyError) as caught:
        ridgeless.sweep(SMALL, **options)
    assert caught.traceback[-1].name == "fails_once"
    assert ridgeless.sweep(SMALL, **options).computed == 2


def test_a_functions_bad_answers() -> None:
    with pytest.raises(ValueError, match="'mine' must return 30 real weights, not NoneType"):
        ridgeless.sweep(SMALL, estimators={"mine": lambda X, y: None})
    with pytest.warns(ridgeless.RidgelessWarning, match="4 of 4 trials failed"):
        result = ridgeless.sweep(SMALL, estimators={"mine": lambda X, y: zero(X, y) + np.nan})
    assert result.trials["error"].str.contains("not finite").sum() == result.failed == 4


def test_a_dict_takes_tables_ranges_cases_and_numpy() -> None:
    cases = [{"name": "NA", "noise": np.float32(0.5)}, {"name": 'ρ "big"', "noise": 2}]
    spec = SMALL | {"n": np.array([5, 8]), "d": range(20, 22), "case": cases}
    result = ridgeless.sweep(spec | {"covariance": {"kind": "ar1", "rho": 0.5}})
    assert len(result.summary) == 8
    assert set(result.summary["case"]) == {"NA", 'ρ "big"'}
    assert "<svg" in result._repr_mimebundle_()["image/svg+xml"]


def test_theory_has_the_closed_form(command: Command) -> None:
    limits = ridgeless.theory(SMALL | {"d": [20, 50]})
    gamma = np.array([2, 5])
    assert_allclose(limits["theory"], 1 + (1 - 1 / gamma) + 1 / (gamma - 1))
    printed = pd.read_csv(io.StringIO(command("theory", "double-descent", "--set", "n=50")))
    ours = ridgeless.theory("double-descent", settings={"n": 50})
    assert_allclose(ours["theory"], printed["theory"])


def test_simulate_gives_the_sweeps_first_draw() -> None:
    spec, seen = SMALL | {"repeats": 1, "noise": 0}, []
    data = ridgeless.simulate(spec)
    ridgeless.sweep(spec, estimators={"mine": lambda X, y: seen.append(X) or zero(X, y)})
    assert_array_equal(data.X, seen[0])
    assert_allclose(data.X @ data.w, data.y)
    assert_array_equal(ridgeless.simulate(spec, "data").X, np.load("data/X.npy"))


def test_arrays_stand_for_files(command: Command) -> None:
    variances, w = np.linspace(1, 3, 30), np.arange(30) / 30
    spec = SMALL | {"covariance": np.diag(variances), "prior": {"kind": "vector", "path": w}}
    result = ridgeless.sweep(spec, "out", settings={"estimators": ["zero"]})
    assert_allclose(result.summary["risk"], 1 + variances @ w**2)
    command("sweep", "out/sweep.toml", "--out", "again")
    assert Path("again/summary.csv").read_text() == Path("out/summary.csv").read_text()

    listed = SMALL | {"covariance": {"kind": "quantiles", "path": np.array([1, 3])}}
    assert_allclose(ridgeless.theory(listed | {"estimators": ["zero"]})["theory"], 3)
    mixture = {"model": "mixture", "n": 10, "d": 30}
    assert_array_equal(ridgeless.simulate(mixture | {"center.direction": w}).w, w)
    assert len(ridgeless.theory(mixture | {"center.direction": np.array([1, 2])})) == 8
    with pytest.raises(ValueError, match="ambiguous"):
        ridgeless.theory(SMALL | {"prior": w})


def test_two_dicts_share_a_folder_only_if_they_are_one_sweep() -> None:
    first, other = ridgeless.sweep(SMALL), ridgeless.sweep(SMALL | {"n": 11})
    longer = ridgeless.sweep(SMALL | {"repeats": 5, "plot.logy": True})
    assert first.folder == longer.folder != other.folder
    assert longer.computed == 1


def test_matplotlib_draws_the_means_the_limits_and_the_tiles() -> None:
    from matplotlib.figure import Figure

    result = ridgeless.sweep(SMALL | {"d": [20, 30, 50], "plot.xlabel": "$ and $^"})
    ax = result.plot(Figure().add_subplot())
    means, limit = ax.lines[:2]
    assert_allclose(means.get_xydata(), result.summary[["d", "risk"]])
    d, risk = limit.get_data()
    assert_allclose(risk, 2 - 10 / d + 10 / (d - 10))
    ax.figure.savefig("lines.png")

    result = ridgeless.sweep(SMALL | {"d": [20, 30], "noise": [1, 2], "plot.z": "risk"})
    tiles = result.plot(Figure().add_subplot()).collections[0].get_array()
    assert_allclose(sorted(tiles), sorted(result.summary["risk"]))

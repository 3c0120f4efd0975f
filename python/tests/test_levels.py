"""Columns of levels, the explained share, and the model of a comparison."""

import io
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn.linear_model
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score

import ridgeless
from ridgeless import Ridge


@pytest.fixture
def plots() -> pd.DataFrame:
    random = np.random.default_rng(1)
    soil, marker = random.choice(["clay", "loam", "NA"], 60), random.choice(["AA", "Aa", "aa"], 60)
    rain = random.standard_normal(60)
    y = rain + 2 * (soil == "clay") + (marker == "Aa") + 0.3 * random.standard_normal(60)
    return pd.DataFrame({"soil": soil, "rain": rain, "marker": marker, "wet": rain > 0, "y": y})


def test_levels_are_the_indicators_of_pandas(plots: pd.DataFrame) -> None:
    y = plots.pop("y")
    dummies = pd.get_dummies(plots.astype({"wet": int}).astype({"wet": str}), prefix_sep="=")
    theirs = sklearn.linear_model.Ridge(0.1 * len(y)).fit(dummies, y)
    model = Ridge(0.1, levels="*").fit(plots, y)
    assert_allclose(pd.Series(model.coef_, model.coef_names_)[dummies.columns], theirs.coef_)
    assert_allclose(model.predict(plots[:1]), theirs.predict(dummies[:1]))
    assert_allclose(Ridge(0.1, levels=[0, 2, 3]).fit(plots.to_numpy(), y).coef_, model.coef_)
    assert cross_val_score(model, plots, y).min() > 0.5
    with pytest.raises(ValueError, match="'sol', which fits no column"):
        Ridge(levels=["sol"]).fit(plots, y)


def test_new_and_missing_levels(plots: pd.DataFrame) -> None:
    y = plots.pop("y")
    model = Ridge(0.1, levels="*", impute="mean").fit(plots, y)
    row, shares = plots.iloc[[0, 0, 0]], plots["soil"].value_counts(normalize=True)
    of_levels = model.predict(row.assign(soil=shares.index))
    with pytest.warns(ridgeless.RidgelessWarning) as warnings:
        new, missing = model.predict(row[:2].assign(soil=["peat", None]))
    assert any("soil=peat" in str(warning.message) for warning in warnings)
    assert_allclose([new, missing], [of_levels.mean(), of_levels @ shares])
    with pytest.raises(ValueError, match=r"at \[1, 0\]: the value is missing"):
        Ridge(levels="*").fit(plots.assign(soil=plots["soil"].mask(plots.index == 1)), y)


def test_the_winner_is_saved_for_python_and_the_command(
    plots: pd.DataFrame, tmp_path: Path
) -> None:
    y, path = plots.pop("y"), tmp_path / "best.npz"
    plots["soil"] = plots["soil"].replace("NA", "sand")
    ranking = ridgeless.compare(plots, y, ["min-norm", "ridge"], penalty=9, levels="*", out=path)
    assert ranking.attrs["best"] == "min-norm"
    want = ridgeless.Interpolator(levels="*").fit(plots, y).predict(plots)
    assert_allclose(ridgeless.load(path).predict(plots), want)
    command = ["ridgeless", "predict", str(path), "-"]
    printed = subprocess.check_output(command, input=plots.to_csv(index=False), text=True)
    assert_allclose(pd.read_csv(io.StringIO(printed))["y"], want)


def test_variance_explained_is_that_of_a_balanced_anova() -> None:
    groups, size = 10, 6
    random, labels = np.random.default_rng(2), np.repeat(np.arange(groups), size)
    y = random.standard_normal(groups)[labels] + random.standard_normal(groups * size)
    by_group = y.reshape(groups, size)
    noise = by_group.var(axis=1, ddof=1).mean()
    effects = by_group.mean(axis=1).var(ddof=1) - noise / size
    signal = effects * size * (groups - 1) / (len(y) - 1)
    model = Ridge(levels=[0], independent=True).fit(labels[:, None], y)
    assert_allclose(model.variance_explained_, signal / (signal + noise), rtol=1e-9)


@pytest.mark.parametrize("has_text", [True, False])
@pytest.mark.parametrize("ids", [[f"p{k}" for k in range(60)], list(range(1000, 1060))])
def test_a_pattern_leaves_out_identifiers_as_the_command_does(
    plots: pd.DataFrame, ids: list[object], has_text: bool, command: Callable[..., str]
) -> None:
    marker = plots["marker"] if has_text else plots["marker"].str.count("a")
    X, y = pd.DataFrame({"plot_id": ids, "marker": marker}), plots["y"]
    X.assign(y=y).to_csv("plots.csv", index=False)
    command("fit", "plots.csv", "--target=y", "--levels=*", "--lambda=0.1", "--out=model.npz")
    theirs = ridgeless.load("model.npz")
    with pytest.warns(ridgeless.RidgelessWarning, match="identifiers: plot_id"):
        model = Ridge(0.1, levels="*", quick=True).fit(X, y)
    assert list(model.coef_names_) == list(theirs.coef_names_)
    for new in X[:3], X[["marker"]][:3]:
        assert_allclose(model.predict(new), theirs.predict(X[["marker"]][:3]))
    assert len(Ridge(0.1, levels=["*", "plot_id"]).fit(X, y).coef_) == 63


def test_an_array_is_refused_with_identifiers(plots: pd.DataFrame) -> None:
    X = plots[["soil"]].assign(name=[f"p{k}" for k in range(60)]).to_numpy()
    with pytest.raises(ValueError, match="column 1 of X names the samples"):
        Ridge(levels="*").fit(X, plots["y"])


def test_levels_may_be_one_number(plots: pd.DataFrame) -> None:
    X, y = plots[["rain", "soil"]].to_numpy(), plots["y"]
    assert list(Ridge(levels=1).fit(X, y).coef_names_) == ["0", "1=NA", "1=clay", "1=loam"]
    with pytest.raises(ValueError, match="'6', which fits no column"):
        Ridge(levels=6).fit(X, y)


@pytest.mark.parametrize("classes", [[False, True], ["1", "2"], [1, 2]])
def test_the_winner_keeps_the_type_of_its_labels(X: np.ndarray, classes: list[object]) -> None:
    y = np.array(classes)[(X[:, 0] > 0).astype(int)]
    ridgeless.compare(X, y, "min-norm", classify=True, out="best.npz")
    labels = ridgeless.load("best.npz").predict(X)
    assert labels.dtype == y.dtype and (labels == y).all()

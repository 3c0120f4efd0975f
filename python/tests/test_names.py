"""Where data has names or types, they count, and not positions."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import mean_squared_error, r2_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score

import ridgeless
from ridgeless import Classifier, GraphicalLasso, Interpolator, Ridge

TABLE = pd.read_csv(Path(__file__).parent / "testdata/table.csv", index_col="sample")
X, y, y2 = TABLE.filter(like="g"), TABLE["y"], TABLE["y2"]
SITE_AND_DOSE = TABLE[["site", "dose"]]
DESIGN = pd.get_dummies(SITE_AND_DOSE, dtype=float).to_numpy()  # its levels hold the intercept
ORDER = np.random.default_rng(1).permutation(len(TABLE))

pytestmark = pytest.mark.filterwarnings("ignore::ridgeless.RidgelessWarning")


def polars(table: pd.DataFrame) -> pl.DataFrame:
    return pl.DataFrame({str(name): column.tolist() for name, column in table.items()})


def refit(train: Any, test: Any, penalty: float = 0.1) -> np.ndarray:
    """Predict y2 by the normal equations, with no penalty on site and dose."""
    A = np.column_stack([X, DESIGN])
    penalties = np.diag([len(A[train]) * penalty] * X.shape[1] + [0] * DESIGN.shape[1])
    weights = np.linalg.solve(A[train].T @ A[train] + penalties, A[train].T @ y2.to_numpy()[train])
    return A[test] @ weights


@pytest.mark.parametrize("index", ["names", "numbers", "default"])
@pytest.mark.parametrize("role", ["y", "sample_weight", "covariates", "groups", "folds"])
def test_rows_in_another_order_are_refused(role: str, index: str) -> None:
    counts = np.arange(len(TABLE))
    table = TABLE.set_axis({"names": TABLE.index, "numbers": 7 * counts, "default": counts}[index])
    given = {"X": table[X.columns], "y": table["y"], role: table["dose"].iloc[ORDER]}
    for call in Ridge().fit, Classifier().fit, ridgeless.compare:
        with pytest.raises(ValueError, match=rf"{role}.loc\[X.index\] to pair the rows by name"):
            call(**given)


def test_rows_are_checked_wherever_two_tables_meet() -> None:
    model, shuffled = Ridge(0.1).fit(X, y2, covariates=SITE_AND_DOSE), SITE_AND_DOSE.iloc[ORDER]
    for mistake in (
        lambda: model.predict(X, covariates=shuffled),
        lambda: model.score(X, y2.iloc[ORDER], covariates=SITE_AND_DOSE),
        lambda: Classifier().fit(X, y > 0).score(X, y.iloc[ORDER] > 0),
        lambda: Ridge().fit(X.to_numpy(), y2, covariates=shuffled),
        lambda: cross_val_score(Ridge(), X, y.iloc[ORDER]),
    ):
        with pytest.raises(ValueError, match="different indexes"):
            mistake()


def test_an_index_that_only_counts_the_rows_pairs_by_position() -> None:
    counted, left_by_a_split = X.reset_index(drop=True), y.set_axis(2 * ORDER)
    for target in y, left_by_a_split, y.iloc[ORDER].loc[X.index].to_numpy():
        assert Ridge(0.1).fit(counted, target).loo_rmse_ == pytest.approx(0.52, abs=5e-3)
    with pytest.warns(ridgeless.RidgelessWarning, match="by position, as is done now"):
        scores = cross_val_score(Ridge(0.1), counted, left_by_a_split)
    assert_array_equal(scores, cross_val_score(Ridge(0.1), X, y))


@pytest.mark.parametrize(
    "form",
    [
        polars,
        pd.DataFrame.to_numpy,
        lambda table: table.to_numpy().tolist(),
        lambda table: table.astype(object),
        lambda table: table.convert_dtypes(),
        lambda table: table.to_records(index=False),
        lambda table: polars(table).cast({"site": pl.Categorical}),
    ],
)
def test_a_number_beside_text_stays_a_number(form: Callable[[pd.DataFrame], Any]) -> None:
    covariates = form(SITE_AND_DOSE)
    model = Ridge(0.1).fit(X, y2, covariates=covariates)
    assert len(model.covariate_coef_) == 4
    assert_allclose(model.predict(X, covariates=covariates), refit(slice(None), slice(None)))


@pytest.mark.parametrize("form", [pd.DataFrame, polars])
def test_covariates_and_targets_are_found_by_name(form: Any) -> None:
    features, covariates, targets = form(X), form(TABLE[["dose", "z"]]), form(TABLE[["y2", "y"]])
    model = Ridge(0.1).fit(features, targets, covariates=covariates)
    want, swapped = model.predict(features, covariates=covariates), covariates[["z", "dose"]]
    assert model.report_.index.tolist() == ["y2", "y"]
    assert_array_equal(model.predict(features, covariates=swapped), want)
    assert want[0, 0] == pytest.approx(9.69, abs=5e-3)
    score = model.score(features, targets[["y", "y2"]], covariates=swapped)
    assert score == pytest.approx(r2_score(TABLE[["y2", "y"]], want))


@pytest.mark.parametrize("headings", [X.columns, range(400, 410), np.linspace(1, 2, 10)])
def test_features_in_another_order_are_refused(headings: Any) -> None:
    table = X.set_axis(headings, axis=1)
    with pytest.raises(ValueError, match="same order"):
        Ridge().fit(table, y).predict(table.iloc[:, ::-1])


@pytest.mark.filterwarnings("ignore:X has feature names")
def test_a_loaded_precision_matrix_knows_its_features() -> None:
    model = GraphicalLasso(0.5, assume_centered=True).fit(X)
    model.save("precision.mtx")
    loaded = GraphicalLasso.load("precision.mtx")
    assert loaded.score(X) == pytest.approx(model.score(X))
    with pytest.raises(ValueError, match="same order"):
        loaded.score(X.iloc[:, ::-1])


def test_a_precomputed_covariance_is_read_by_its_names() -> None:
    model, covariance = GraphicalLasso(0.5, covariance="precomputed"), X.cov()
    assert_array_equal(model.fit(covariance[::-1]).precision_, model.fit(covariance).precision_)


@pytest.mark.parametrize("headings", [X.columns, range(400, 410)])
@pytest.mark.parametrize(
    "form",
    [
        lambda table: table,
        lambda table: table.iloc[::-1],
        lambda table: table.reset_index(drop=True),
        lambda table: table.set_axis(range(10), axis=1),
        lambda table: table.rename(columns=str),
        lambda table: table.rename(index=str).reset_index(),
        polars,
    ],
)
def test_a_matrix_is_matched_to_the_features_by_name(form: Any, headings: Any) -> None:
    rows, target, order = X[:6].set_axis(headings, axis=1), y[:6], ORDER[ORDER < 10]
    matrix = pd.DataFrame(X.cov().to_numpy(), headings, headings)
    given = form(matrix.iloc[order, order])
    for model, metric in (
        (Interpolator("min-variance", covariance=given), np.linalg.inv(matrix)),
        (Interpolator("min-bias", prior=given), matrix.to_numpy()),
    ):
        spread = metric @ rows.to_numpy().T
        want = spread @ np.linalg.solve(rows.to_numpy() @ spread, target)
        assert_allclose(model.set_params(fit_intercept=False).fit(rows, target).coef_, want)


def test_a_diagonal_is_matched_by_name_and_a_doubtful_matrix_is_refused() -> None:
    def weights(prior: Any, features: Any = X) -> np.ndarray:
        return Interpolator("min-bias", prior=prior).fit(features[:6], y[:6]).coef_

    backwards = X.var()[::-1]
    for prior in backwards, backwards.to_frame(), polars(backwards.to_frame().T):
        assert_array_equal(weights(prior), weights(X.var().to_numpy()))
    with pytest.raises(ValueError, match="prior lacks the feature 'g9'"):
        weights(backwards.rename({"g9": "h9"}))
    with pytest.raises(ValueError, match="prior has the feature 'g9' twice"):
        weights(pd.concat([backwards, backwards]))
    with pytest.raises(ValueError, match="rows in another order than its columns"):
        weights(X.cov()[::-1], X.to_numpy())


def masked(values: Any, place: Any) -> Any:
    hidden = np.ma.array(np.array(values), mask=False)
    hidden[place] = 99
    hidden[place] = np.ma.masked
    return hidden


@pytest.mark.parametrize("dtype", [float, np.int8])
def test_masked_entries_are_missing(dtype: Any) -> None:
    features, target = masked(X.astype(dtype), (3, 4)), masked(y, 5)
    gaps = features.astype(float).filled(np.nan), target.filled(np.nan)
    got, want = (Ridge(0.1, impute="mean").fit(*data) for data in ((features, target), gaps))
    assert_allclose(got.coef_, want.coef_)
    assert_allclose(got.predict(features), want.predict(gaps[0]))
    assert Ridge(0.1).fit(X, masked(y, 3)).loo_rmse_ == pytest.approx(0.546, abs=5e-4)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: Ridge().fit(masked(X, (3, 4)), y),
        lambda: ridgeless.compare(masked(X, (3, 4)), y),
        lambda: GraphicalLasso().fit(masked(X, (3, 4))),
        lambda: Classifier().fit(X, masked(TABLE["site"], 3)),
        lambda: Ridge().fit(X, y, masked(TABLE["dose"], 3)),
        lambda: Ridge().fit(X, y, groups=masked(TABLE["dose"], 3)),
        lambda: Ridge().fit(X, y, covariates=masked(TABLE["dose"], 3)),
        lambda: Ridge().fit(X, y, covariates=masked(y, 3).view([("dose", float)])),
        lambda: Interpolator("min-bias", prior=masked(X.var(), 3)).fit(X, y),
    ],
)
def test_a_masked_entry_is_refused_where_nan_is(mistake: Callable[[], object]) -> None:
    with pytest.raises(ValueError, match="NaN"):
        mistake()


@pytest.mark.parametrize(
    "classes",
    [[False, True], ["007", "7"], ["1", "2", "10"], [1.0, 2.0], np.int8([-1, 1]), ["True", "no"]],
)
def test_saved_labels_keep_their_type(classes: Any, command: Callable[..., str]) -> None:
    model = Classifier().fit(X, np.resize(classes, len(X)))
    model.save("first.npz")
    ridgeless.load("first.npz").save("model.npz")
    loaded = ridgeless.load("model.npz")
    assert_array_equal(loaded.classes_, np.unique(classes), strict=True)
    assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
    X.to_csv("new.csv")
    assert len(command("predict", "model.npz", "new.csv").splitlines()) == 1 + len(X)


@pytest.mark.parametrize("dtype", ["boolean", "category"])
def test_labels_of_pandas_own_types_come_back(dtype: str) -> None:
    model = Classifier().fit(X, (y > 0).astype(dtype))
    assert_array_equal(model.predict(X), Classifier().fit(X, y > 0).predict(X), strict=True)


def test_targets_of_one_name_go_by_position() -> None:
    targets = TABLE[["y", "y2"]].set_axis(["y", "y"], axis=1)
    model = Ridge(0.1).fit(X, targets)
    assert model.score(X, targets) == pytest.approx(r2_score(targets.to_numpy(), model.predict(X)))


def test_one_number_is_one_level() -> None:
    numbers = TABLE["site"].map({"a": 1, "b": 2, "c": 3})
    forms = numbers, numbers.astype(float), numbers.astype(object).mask(y > 0, 1.0 * numbers)
    for fitted in forms:
        model = Ridge(0.1).fit(X, y2, covariates=SITE_AND_DOSE.assign(site=pd.Categorical(fitted)))
        for given in forms:
            predicted = model.predict(X, covariates=SITE_AND_DOSE.assign(site=given))
            assert_allclose(predicted, refit(slice(None), slice(None)))
    assert len({Ridge(0.1).fit(X, y, groups=groups).loo_rmse_ for groups in forms}) == 1


@pytest.mark.parametrize("model", [Ridge(), Classifier(), GraphicalLasso(0.5)], ids=repr)
def test_a_refit_that_raises_leaves_the_old_model_whole(model: Any) -> None:
    before = vars(model.fit(X, y > 0)).copy()
    with pytest.raises(ValueError, match="NaN"):
        model.fit(X.iloc[:, :4].add_prefix("new") * np.nan, y > 1)
    assert vars(model).keys() == before.keys()
    assert all(vars(model)[key] is value for key, value in before.items())


def scores_of_refits(measure: Any, penalty: float) -> list[float]:
    return [
        measure(y2.iloc[test], refit(train, test, penalty)) for train, test in KFold(4).split(X)
    ]


def test_a_search_routes_the_covariates_to_fit_and_score() -> None:
    penalties = [100, 0.1]
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_val_score(Ridge(0.1), X, y2, cv=4, params={"covariates": SITE_AND_DOSE})
        search = GridSearchCV(Ridge(), {"penalty": penalties}, cv=4)
        search.fit(X, y2, covariates=SITE_AND_DOSE)
    assert_allclose(scores, scores_of_refits(r2_score, 0.1))
    want = [np.mean(scores_of_refits(r2_score, penalty)) for penalty in penalties]
    assert_allclose(search.cv_results_["mean_test_score"], want)
    assert search.best_params_ == {"penalty": 0.1}


@pytest.mark.parametrize("form", [pd.DataFrame, polars])
def test_covariates_among_the_columns_reach_every_scorer(form: Any) -> None:
    table, names = form(SITE_AND_DOSE.join(X)), ["site", "dose"]
    model = Ridge(0.1, covariate_columns=names)
    scores = cross_val_score(model, table, y2, cv=4, scoring="neg_mean_squared_error")
    assert_allclose(-scores, scores_of_refits(mean_squared_error, 0.1))
    model.fit(table, y2).save("model.npz")
    assert_allclose(ridgeless.load("model.npz").predict(table), refit(slice(None), slice(None)))
    pd.testing.assert_frame_equal(
        ridgeless.compare(table, y2, "ridge", covariate_columns=names),
        ridgeless.compare(X, y2, "ridge", covariates=SITE_AND_DOSE),
    )
    with pytest.raises(ValueError, match="with a column 'site'"):
        model.fit(X, y2)
    with pytest.raises(ValueError, match="needs the covariate site.*covariate_columns"):
        model.score(X, y2)


def test_a_classifier_is_scored_with_its_covariates() -> None:
    labels, dose = TABLE["dose"] > 25, TABLE["dose"]
    model = Classifier(penalty=100).fit(X, labels, covariates=dose)
    want = np.mean(model.predict(X, covariates=dose) == labels)
    assert model.score(X, labels, covariates=dose) == want > 0.9


def test_save_replaces_only_a_file_of_its_own_kind() -> None:
    Path("notes.txt").write_text("mine")
    np.savez("arrays.npz", weights=np.ones(3))
    models = {"model.npz": Classifier().fit(X, y > 0), "theta.mtx": GraphicalLasso(0.5).fit(X)}
    for path, model in 2 * list(models.items()):
        model.save(path)
    for own, model in models.items():
        for path in set(Path().iterdir()) - {Path(own)}:
            before = path.read_bytes()
            with pytest.raises(ValueError, match="it exists, and is not a"):
                model.save(path)
            assert path.read_bytes() == before


def test_simulate_replaces_no_settings_of_the_users() -> None:
    Path("simulate.toml").write_text("n = 5\nd = 8\n")
    with pytest.raises(ValueError, match="simulate.toml: it exists"):
        ridgeless.simulate("simulate.toml", ".")

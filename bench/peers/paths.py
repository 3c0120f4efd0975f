"""A sweep's curve of risks over 20 penalties, against scikit-learn's warm-started paths."""

import shutil
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, lasso_path

import timing
from cell import Array
from contest import Contest, Setup

N, D, TRIALS = 400, 1200, 100
SIGNAL, NOISE, NONZEROS = 4.0, 0.25, 60
LOGISTIC, LASSO = np.geomspace(10, 1e-3, 20), np.geomspace(0.5, 5e-3, 20)
AGREEMENT = 2e-6  # of each risk, which decides scikit-learn's tolerances

Draw = tuple[Array, Array, Array]  # X, y and the true weights


def draw_labels(generator: np.random.Generator) -> Draw:
    x, w = generator.standard_normal((N, D)), generator.standard_normal(D)
    w *= np.sqrt(SIGNAL) / np.linalg.norm(w)
    return x, np.sign(x @ w + generator.logistic(size=N)), w


def logistic_risks(x: Array, y: Array, w: Array) -> Array:
    model = LogisticRegression(fit_intercept=False, warm_start=True, tol=1e-8, max_iter=10_000)
    fits = np.vstack([model.set_params(C=1 / (N * each)).fit(x, y).coef_ for each in LOGISTIC])
    cosines = fits @ w / np.linalg.norm(fits, axis=1) / np.linalg.norm(w)
    return np.asarray(np.arccos(cosines) / np.pi)


def draw_sparse(generator: np.random.Generator) -> Draw:
    x, w = generator.standard_normal((D, N)).T, np.zeros(D)
    w[:NONZEROS] = generator.standard_normal(NONZEROS) / np.sqrt(NONZEROS)
    return x, x @ w + np.sqrt(NOISE) * generator.standard_normal(N), w


def lasso_risks(x: Array, y: Array, w: Array) -> Array:
    _, fits, _ = lasso_path(x, y, alphas=LASSO, tol=1e-7, max_iter=100_000)
    return np.asarray(NOISE + np.sum((fits.T - w) ** 2, axis=1))


def contest(
    setup: Setup,
    name: str,
    settings: str,
    draw: Callable[[np.random.Generator], Draw],
    risks: Callable[[Array, Array, Array], Array],
) -> Contest:
    """Our time is the whole command's, with its limits, tables and plots."""
    spec, out = setup.folder / f"{name}.toml", setup.folder / name
    spec.write_text(f"n = {N}\nd = {D}\nestimators = ['{name}']\n{settings}")

    def sweep(*overrides: str) -> float:
        shutil.rmtree(out, ignore_errors=True)
        return setup.whole_command("sweep", spec, "--out", out, *overrides)

    def theirs() -> None:
        generator = np.random.default_rng(1)
        for _ in range(TRIALS):
            risks(*draw(generator))

    def compare_answers() -> str:
        sweep("--set=repeats=1", "--set=sampler=direct")
        setup.run("simulate", spec, "--out", out / "data")
        expected = risks(*(np.load(out / "data" / f"{array}.npy") for array in "Xyw"))
        gap = np.max(np.abs(pd.read_csv(out / "trials.csv")["risk"] / expected - 1))
        np.testing.assert_array_less(gap, AGREEMENT)
        return f"risks of one draw differ by {gap:.0e}"

    return Contest(
        f"{name} over 20 λ, {N} × {D}",
        "sklearn",
        lambda: sweep(f"--set=repeats={TRIALS}"),
        lambda: timing.seconds(theirs),
        compare_answers,
        most_rounds=2,
    )


def curves(setup: Setup) -> Iterator[Contest]:
    teacher = f"model = 'teacher'\nlink = 'logit'\nsignal = {SIGNAL}\n"
    settings = f"{teacher}logistic.lambda = {LOGISTIC.tolist()}"
    yield contest(setup, "logistic", settings, draw_labels, logistic_risks)
    sparse = f"noise = {NOISE}\nprior = 'sparse:fraction={NONZEROS / D}'\n"
    settings = f"{sparse}lasso.lambda = {LASSO.tolist()}"
    yield contest(setup, "lasso", settings, draw_sparse, lasso_risks)

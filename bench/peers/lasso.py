"""The lasso and L1-penalised logistic regression, against cv.glmnet."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import log_softmax
from sklearn.model_selection import KFold

import logistic
from cell import Array
from contest import Contest, Setup, output
from fits import Files
from logistic import NEW, D, N, Split

NUMBERS = {
    "tables/chemical-process.csv.gz": "yield",
    "tables/credit.csv.gz": "Balance",
    "tables/pac.csv.gz": "y",
    "tables/permeability.csv.gz": "permeability",
    "tables/tecator.csv.gz": "fat",
    "gasoline.csv": "y",
}


def our_fit(setup: Setup, files: Files, family: str, *more: str) -> float:
    """glmnet standardises by default."""
    estimator = ["lasso"] if family == "gaussian" else ["logistic", "--l1-ratio", 1]
    flags = "--standardize", "--estimator", *estimator, "--out", setup.folder / "ours.npz"
    return setup.whole_command("fit", *files.arguments(*flags, *more))


def their_fit(setup: Setup, x: Array, y: Array, family: str) -> tuple[float, Array]:
    """Return the seconds of cv.glmnet alone, and its intercepts above its weights."""
    raw = setup.folder / "glmnet.bin"
    np.column_stack([y, x]).T.tofile(raw)
    script = Path(__file__).with_name("glmnet.R")
    printed = json.loads(output("Rscript", script, raw, *x.shape, family))
    return printed["seconds"], np.reshape(printed["model"], (-1, x.shape[1] + 1)).T


def losses(model: Array, x: Array, y: Array, family: str) -> Array:
    """Return each sample's squared error or log loss, which is what both sides tune by."""
    scores = x @ model[1:] + model[0]
    if family == "gaussian":
        return np.asarray((y - scores[:, 0]) ** 2)
    if family == "binomial":
        scores = np.column_stack([np.zeros(len(y)), scores])
    return np.asarray(-log_softmax(scores, axis=1)[np.arange(len(y)), y.astype(int)])


def errors(setup: Setup, splits: list[Split], family: str) -> str:
    """Raise if our loss on new samples is more by over 1% and three standard errors.

    Both sides tune on the same folds, whose luck would otherwise decide.
    """
    pairs = []
    for x, y, new, truth in splits:
        files = Files(Files.save(setup, x, y, "fold").features, setup.folder / "fold-y.csv")
        pd.DataFrame({"y": y, "fold": np.arange(len(y)) % 10}).to_csv(files.targets, index=False)
        our_fit(setup, files, family, "--target=y", "--fold=fold")
        saved = np.load(setup.folder / "ours.npz")
        models = (
            np.vstack([saved["intercept"], saved["weights"]]),
            their_fit(setup, x, y, family)[1],
        )
        pairs.append([losses(model, new, truth, family) for model in models])
    ours, theirs = np.hstack(pairs)
    allowed = 3 * np.std(ours - theirs) / np.sqrt(len(ours)) + 0.01 * theirs.mean()
    np.testing.assert_array_less(ours.mean() - theirs.mean(), allowed, "ridgeless predicts worse")
    return f"loss on new samples {ours.mean():.4g}, against {theirs.mean():.4g}"


def contest(
    setup: Setup, name: str, x: Array, y: Array, splits: list[Split], family: str
) -> Contest:
    files = Files.save(setup, x, y)
    return Contest(
        f"{'lasso' if family == 'gaussian' else 'L1 logistic'}, {name}",
        "cv.glmnet",
        lambda: our_fit(setup, files, family),
        lambda: their_fit(setup, x, y, family)[0],
        lambda: errors(setup, splits, family),
    )


def wide(setup: Setup) -> Iterator[Contest]:
    """Twenty features matter."""
    generator = np.random.default_rng(1)
    x = generator.standard_normal((N + NEW, D))
    signal = x[:, :20].sum(axis=1) / np.sqrt(20)
    numbers = signal + 0.5 * generator.standard_normal(N + NEW)
    labels = (3 * signal + generator.logistic(size=N + NEW) > 0).astype(float)
    for y, family in (numbers, "gaussian"), (labels, "binomial"):
        split = x[:N], y[:N], x[N:], y[N:]
        yield contest(setup, f"{N} × {D}", x[:N], y[:N], [split], family)


def tables(setup: Setup) -> Iterator[Contest]:
    classes = {f"tables/{name}.csv.gz": target for name, target in logistic.TARGETS.items()}
    for file, target in (NUMBERS | classes).items():
        table = pd.read_csv(setup.wheat.parent / file)
        y, family = table.pop(target).to_numpy(), "gaussian"
        if file in classes:
            y = pd.factorize(y)[0]
            family = "binomial" if y.max() == 1 else "multinomial"
        x, y = logistic.features(table), y.astype(float)
        folds = KFold(5, shuffle=True, random_state=1).split(x)
        splits = [(x[fitted], y[fitted], x[new], y[new]) for fitted, new in folds]
        yield contest(setup, Path(file).name.split(".")[0], x, y, splits, family)
